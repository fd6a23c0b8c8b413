// The `llm/stream` hook: waits for room, then passes the adapter's chunks on and watches them.
// It is no async generator, because one of those doubles the host's cost per chunk.
import { ABORTED, Attempt, COMPLETED, FAILED } from './attempt.js'
import { DROPPED } from './titles.js'
import { current } from './wire.js'

/** @typedef {import('./types.js').Chunk} Chunk */
/** @typedef {IteratorResult<Chunk>} Step */

const NOW = Promise.resolve()

/** Frees the slot of a stream that its reader has dropped without closing it. */
const dropped = new FinalizationRegistry((/** @type {Attempt} */ attempt) => attempt.end(ABORTED))

/**
 * Ends the attempt on Stop, even if the stream is never read again.
 * @param {Attempt} attempt
 * @param {AbortSignal} signal
 * @param {() => void} [onStop]
 */
function endOnAbort(attempt, signal, onStop) {
  const end = () => attempt.end(ABORTED)
  const onAbort = () => {
    onStop?.()
    // An adapter that is running gets a moment to report its usage.
    if (attempt.isWaiting) end()
    else setTimeout(end, 0)
  }
  signal.addEventListener('abort', onAbort, { once: true })
  attempt.onEnd = () => signal.removeEventListener('abort', onAbort)
}

/** @param {Chunk['reason']} reason */
async function* finishWith(reason) {
  yield { type: 'finish', reason }
}

/** @implements {AsyncIterator<Chunk>} */
class Reader {
  #titles
  #attempt
  #request
  #client
  #requestId
  #open
  /** @type {AsyncIterator<Chunk> | undefined} */
  #source
  /** Resolves when the request may go, or is not to. @type {Promise<void> | undefined} */
  #turn
  #isWatched = false
  #isClosed = false

  /**
   * @param {import('./driver.js').Driver} driver
   * @param {import('./types.js').Request} request
   * @param {string | undefined} client
   * @param {number} requestId
   * @param {() => AsyncIterable<Chunk>} open
   */
  constructor(driver, request, client, requestId, open) {
    this.#titles = driver.titles
    this.#attempt = new Attempt(driver)
    this.#request = request
    this.#client = client
    this.#requestId = requestId
    this.#open = open
  }

  /** @param {Step} step */
  #onStep = (step) => {
    const attempt = this.#attempt
    if (step?.done) attempt.end(COMPLETED)
    else attempt.onChunk(step?.value)
    if (!this.#isWatched && attempt.hasOutput) {
      this.#isWatched = true
      dropped.register(this, attempt)
    }
  }

  /** @param {any} error */
  #onThrow = (error) => {
    this.#attempt.end(this.#request.signal?.aborted ? ABORTED : FAILED, error)
  }

  #begin() {
    const attempt = this.#attempt
    const request = this.#request
    const { signal } = request
    if (signal?.aborted) return NOW
    const requestId = this.#requestId
    const wait = attempt.begin(request, requestId, this.#client)
    if (wait) this.#titles.watch(request, wait, () => attempt.dismiss(DROPPED))
    if (!signal || !attempt.isOpen) return wait ?? NOW
    // A closure made here would hold this reader, which `dropped` would then never let go of.
    const dropTitle = this.#titles.drop.bind(this.#titles, request.sessionId)
    endOnAbort(attempt, signal, requestId ? undefined : dropTitle)
    return wait ?? NOW
  }

  /** @returns {Promise<Step>} */
  next() {
    if (!this.#source) {
      this.#turn ??= this.#isClosed ? NOW : this.#begin()
      return this.#turn.then(() => this.#first())
    }
    // Watching from the side adds no turn of the microtask queue to the chunk's way.
    const step = this.#source.next()
    Promise.resolve(step).then(this.#onStep, this.#onThrow)
    return step
  }

  /**
   * Runs in a microtask of its own, with which the context that it enters ends.
   * @returns {Promise<Step> | Step}
   */
  #first() {
    if (this.#source) return this.next()
    if (this.#isClosed) return { done: true, value: undefined }
    const { dismissal } = this.#attempt
    if (dismissal) return (this.#source = finishWith(dismissal)).next()
    let step
    try {
      // After Stop too: the adapter then sends nothing, and ends the stream in its own way.
      // Its fetch starts only with this first read, which is why that is what runs in context.
      current.enterWith(this.#attempt)
      this.#source = this.#open()[Symbol.asyncIterator]()
      step = Promise.resolve(this.#source.next())
    } catch (error) {
      step = Promise.reject(error)
    }
    step.then(this.#onStep, this.#onThrow)
    return step
  }

  /**
   * @param {unknown} [value]
   * @returns {Promise<Step>}
   */
  async return(value) {
    this.#isClosed = true
    this.#attempt.end(ABORTED)
    return await this.#source?.return?.(value) ?? { done: true, value }
  }

  [Symbol.asyncIterator]() {
    return this
  }
}

/**
 * @param {import('./driver.js').Driver} driver
 * @param {import('./types.js').Request} request
 * @param {string | undefined} client Whose share of the quota it uses.
 * @param {number} requestId 0 for a step of the agent loop.
 * @param {() => AsyncIterable<Chunk>} open The rest of the host's waterfall.
 * @returns {AsyncIterable<Chunk>}
 */
export function limitStream(driver, request, client, requestId, open) {
  return new Reader(driver, request, client, requestId, open)
}

/** @import { LedgerSink, Outbox } from '../types.js' */

/** ARL_STORE_TIMEOUT_MS in arl.h. */
export const TIMEOUT_MS = 1500

/** The most records read at once, so that a backlog does not hold up the event loop. */
export const PAGE_RECORDS = 256

/** @param {unknown} error */
export const messageOf = (error) => error instanceof Error ? error.message : String(error)

/** The exchanges that have begun and not ended, oldest first. */
export class Exchanges {
  /** @type {Outbox[]} */
  open = []
  /** @type {(() => void)[]} */
  #onEmpty = []
  #sink

  /** @param {LedgerSink} sink */
  constructor(sink) {
    this.#sink = sink
  }

  /** Whether the process should stay alive for them. */
  get awaited() {
    return this.#onEmpty.length > 0 || this.open.some((outbox) => outbox.awaited)
  }

  /** @param {Outbox} outbox */
  begin({ record, trimBefore, awaited }) {
    this.open.push({ record, trimBefore, awaited })
  }

  finishOldest() {
    this.open.shift()
    this.#sink.done()
    this.#notify()
  }

  /** @param {string} cause */
  failAll(cause) {
    this.open.splice(0).forEach(() => this.#sink.failed(cause))
    this.#notify()
  }

  /** @returns {Promise<void>} */
  whenEmpty() {
    return new Promise((resolve) => {
      this.#onEmpty.push(resolve)
      this.#notify()
    })
  }

  #notify() {
    while (this.open.length === 0 && this.#onEmpty.length > 0) {
      this.#onEmpty.pop()?.()
    }
  }
}

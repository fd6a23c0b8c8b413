// Carries the core's exchanges to the store and back.
import { openStore } from './store/index.js'

// By arl_store_kind. The core asks for no exchange with a store in memory.
const KINDS = /** @type {const} */ ([undefined, 'file', 'valkey'])

export class Ledger {
  #driver
  #kind
  #address
  /** @type {import('./types.js').Store | undefined} */
  #store
  #isDetached = false
  #begun = 0
  #ended = 0
  /** @type {{ after: number, resolve: () => void }[]} */
  #watchers = []

  /**
   * @param {import('./driver.js').Driver} driver
   * @param {number} kind
   * @param {string} address
   */
  constructor(driver, kind, address) {
    this.#driver = driver
    this.#kind = KINDS[kind]
    this.#address = address
  }

  /** @param {(core: import('./core.js').Core, limiter: number) => unknown} report */
  #tell(report) {
    const driver = this.#driver
    if (!this.#isDetached) driver.guard(() => report(driver.core, driver.limiter))
  }

  #onEnd() {
    this.#ended++
    this.#driver.pump()
    while (this.#watchers[0]?.after <= this.#ended) this.#watchers.shift()?.resolve()
  }

  /** @type {import('./types.js').LedgerSink} */
  #sink = {
    apply: (record, position, ageMs) => this.#tell((core, limiter) => core.api.arl_ledger_apply(
      limiter, core.put(0, record), core.length, position, ageMs, Date.now())),
    newEpoch: () => this.#tell((core, limiter) =>
      core.api.arl_ledger_new_epoch(limiter, Date.now())),
    done: () => {
      this.#tell((core, limiter) => core.api.arl_ledger_done(limiter, Date.now()))
      this.#onEnd()
    },
    failed: (cause) => {
      this.#tell((core, limiter) =>
        core.api.arl_ledger_failed(limiter, core.put(0, cause), Date.now()))
      this.#onEnd()
    },
  }

  /**
   * Starts the exchange that is due, if there is one.
   * @param {number} now
   */
  exchange(now) {
    if (!this.#kind) return false
    const { core, limiter } = this.#driver
    const pointer = core.api.arl_ledger_take(limiter, now)
    if (pointer === 0) return false
    const outbox = {
      record: core.read(pointer),
      trimBefore: core.api.arl_outbox_trim_before(),
      awaited: core.api.arl_outbox_awaited() !== 0,
    }
    // A store that is opened again reads from its start.
    if (!this.#store && this.#begun > 0) this.#sink.newEpoch()
    this.#store ??= openStore(this.#kind, this.#address, this.#sink)
    this.#begun++
    this.#store.exchange(outbox)
    return true
  }

  /**
   * Resolves when the exchanges begun so far have ended.
   * @returns {Promise<void>}
   */
  async settled() {
    if (this.#ended >= this.#begun) return
    await new Promise((resolve) => {
      this.#watchers.push({ after: this.#begun, resolve: () => resolve(undefined) })
    })
  }

  /** Lets go of the file or connection until the next exchange. */
  close() {
    void this.#store?.close()
    this.#store = undefined
  }

  /** The core has moved on to another store, and must hear no more from this one. */
  detach() {
    this.#isDetached = true
    this.close()
  }
}

// The store for one machine. An exchange ends before exchange() returns, unless the file is locked
// or there is a backlog to read.
/** @import { LedgerSink, Outbox, Store } from '../types.js' */
import { Exchanges, PAGE_RECORDS, TIMEOUT_MS } from './exchanges.js'
import { LedgerDatabase, isBusy } from './ledger-database.js'

const MAX_RETRY_MS = 8

/** @implements {Store} */
export class SqliteStore {
  #sink
  #database
  #exchanges
  #epoch = ''
  #cursor = 0
  #trimBefore = 0
  /** The delays are added up, so that time in which this process was stopped does not count. */
  #lockedMs = 0
  #running = false
  /** @type {NodeJS.Timeout | undefined} */
  #timer

  /**
   * @param {string} path
   * @param {LedgerSink} sink
   */
  constructor(path, sink) {
    this.#sink = sink
    this.#database = new LedgerDatabase(path)
    this.#exchanges = new Exchanges(sink)
  }

  /** @param {Outbox} outbox */
  exchange(outbox) {
    this.#exchanges.begin(outbox)
    if (!this.#timer && !this.#running) {
      this.#run()
    } else if (outbox.awaited) {
      this.#timer?.ref()
    }
  }

  async close() {
    this.#timer?.ref()
    await this.#exchanges.whenEmpty()
    this.#database.close()
  }

  #run() {
    this.#timer = undefined
    this.#running = true
    let delayMs = 0
    try {
      while (delayMs === 0 && this.#exchanges.open.length > 0) {
        delayMs = this.#advance(this.#exchanges.open[0])
      }
    } finally {
      this.#running = false
    }
    if (delayMs > 0) {
      this.#timer = setTimeout(() => this.#run(), delayMs)
      if (!this.#exchanges.awaited) {
        this.#timer.unref()
      }
    }
  }

  /**
   * Returns 0 if the exchange has ended, else how long to wait before going on with it.
   * @param {Outbox} outbox
   */
  #advance(outbox) {
    let caughtUp
    try {
      caughtUp = this.#step(outbox)
    } catch (error) {
      if (isBusy(error) && this.#lockedMs < TIMEOUT_MS) {
        const delayMs = Math.min(1 + (this.#lockedMs >> 3), MAX_RETRY_MS)
        this.#lockedMs += delayMs
        return delayMs
      }
      this.#lockedMs = 0
      this.#exchanges.failAll(this.#database.giveUp(error))
      return 0
    }
    this.#lockedMs = 0
    if (!caughtUp) {
      return 1
    }
    this.#exchanges.finishOldest()
    return 0
  }

  /**
   * May be repeated after it has thrown. Returns whether every record has been read.
   * @param {Outbox} outbox
   */
  #step(outbox) {
    const database = this.#database
    database.ready()
    if (database.epoch !== this.#epoch) {
      this.#enterEpoch(database.epoch)
    }
    const { record } = outbox
    const position = record === '' ? 0 : database.append(record, this.#cursor)
    this.#trimBefore = Math.max(this.#trimBefore, outbox.trimBefore)
    outbox.record = ''
    if (this.#trimBefore > 0 && !database.trim(this.#trimBefore)) {
      this.#trimBefore = 0
    }
    if (position === this.#cursor + 1) {
      // Nobody else has written, so there is nothing to read back.
      this.#cursor = position
      this.#sink.apply(record, position, 0)
      return true
    }
    const rows = database.read(this.#cursor)
    for (const [at, ageMs, text] of rows) {
      this.#cursor = at
      this.#sink.apply(String(text), at, ageMs)
    }
    return rows.length < PAGE_RECORDS
  }

  /** @param {string} epoch */
  #enterEpoch(epoch) {
    const first = this.#epoch === ''
    this.#epoch = epoch
    // Positions of the old file mean nothing in this one.
    this.#cursor = this.#trimBefore = 0
    if (!first) {
      for (const outbox of this.#exchanges.open) {
        outbox.trimBefore = 0
      }
      this.#sink.newEpoch()
    }
  }
}

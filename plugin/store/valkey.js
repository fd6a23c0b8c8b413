// The store for several machines: a stream in Valkey or Redis, one round trip an exchange.
/** @import { LedgerSink, Outbox, Store } from '../types.js' */
import { readFileSync } from 'node:fs'
import { Exchanges, PAGE_RECORDS, TIMEOUT_MS } from './exchanges.js'
import { ValkeyConnection, loadClient } from './valkey-connection.js'

const KEYS = ['{agent-rate-limit}:1:records', '{agent-rate-limit}:1:epoch']

/** Each reply repeats what those before it hold, so further exchanges wait and go together. */
const MAX_IN_FLIGHT = 4

/** Silence is counted in ticks, so that time in which this process was stopped does not count. */
const TICK_MS = 250

/** @typedef {[epoch: string, nowMs: number, entries: [id: string, fields: string[]][]]} Reply */

/** @implements {Store} */
export class ValkeyStore {
  #loading = loadClient()
  #script = ''
  #address
  #sink
  #exchanges
  /** @type {ValkeyConnection | undefined} */
  #connection
  #ready = false
  #inFlight = 0
  /** Of the open exchanges, how many have been sent, and how many of those appended. */
  #sent = 0
  #appended = 0
  #epoch = ''
  #cursorMs = 0
  #cursorSequence = 0
  #silentMs = 0
  /** @type {NodeJS.Timeout | undefined} */
  #watchdog

  /**
   * @param {string} address
   * @param {LedgerSink} sink
   */
  constructor(address, sink) {
    this.#address = address
    this.#sink = sink
    this.#exchanges = new Exchanges(sink)
  }

  /** @param {Outbox} outbox */
  exchange(outbox) {
    this.#exchanges.begin(outbox)
    this.#connection ??= new ValkeyConnection(this.#loading, this.#address, {
      alive: () => {
        this.#silentMs = 0
      },
      ready: () => {
        this.#script ||= readFileSync(new URL('exchange.lua', import.meta.url), 'utf8')
        this.#ready = true
        this.#silentMs = 0
        this.#sendWaiting()
      },
      lost: (cause) => this.#drop(cause),
    })
    this.#sendWaiting()
    this.#watch()
  }

  async close() {
    const empty = this.#exchanges.whenEmpty()
    this.#watch()
    await empty
    this.#drop('the store was closed')
  }

  /** The socket never keeps the process alive; this timer does, while an exchange is awaited. */
  #watch() {
    if (this.#exchanges.open.length === 0) {
      clearInterval(this.#watchdog)
      this.#watchdog = undefined
      return
    }
    this.#watchdog ??= setInterval(() => {
      this.#silentMs += TICK_MS
      if (this.#silentMs >= TIMEOUT_MS) {
        this.#drop(`no answer in ${TIMEOUT_MS} ms`)
      }
    }, TICK_MS)
    this.#watchdog[this.#exchanges.awaited ? 'ref' : 'unref']()
  }

  #sendWaiting() {
    const { open } = this.#exchanges
    while (this.#ready && this.#inFlight < MAX_IN_FLIGHT && this.#sent < open.length) {
      this.#send(open.slice(this.#sent, this.#sent + PAGE_RECORDS))
    }
  }

  /** @param {Outbox[]} batch */
  #send(batch) {
    this.#sent += batch.length
    this.#inFlight++
    this.#connection?.evaluate([
      this.#script, KEYS.length, ...KEYS,
      this.#epoch, `${this.#cursorMs}-${this.#cursorSequence}`, PAGE_RECORDS,
      Math.max(0, ...batch.map((outbox) => outbox.trimBefore)),
      ...batch.map((outbox) => outbox.record).filter(Boolean),
    ], (reply) => this.#receive(reply, batch.length))
  }

  /**
   * @param {Reply} reply
   * @param {number} appended
   */
  #receive([epoch, nowMs, entries], appended) {
    this.#silentMs = 0
    this.#appended += appended
    if (epoch !== this.#epoch) {
      const first = this.#epoch === ''
      this.#epoch = epoch
      this.#cursorMs = this.#cursorSequence = 0
      if (!first) {
        this.#sink.newEpoch()
      }
    }
    for (const [id, [, record]] of entries) {
      const [ms, sequence] = id.split('-').map(Number)
      if (ms > this.#cursorMs || (ms === this.#cursorMs && sequence > this.#cursorSequence)) {
        this.#cursorMs = ms
        this.#cursorSequence = sequence
        this.#sink.apply(record, ms, Math.max(0, nowMs - ms))
      }
    }
    this.#inFlight--
    while (entries.length < PAGE_RECORDS && this.#appended > 0) {
      this.#appended--
      this.#sent--
      this.#exchanges.finishOldest()
    }
    this.#sendWaiting()
    if (this.#appended > 0 && this.#inFlight === 0) {
      this.#send([])
    }
    this.#watch()
  }

  /** @param {string} cause */
  #drop(cause) {
    this.#connection?.end()
    this.#connection = undefined
    this.#ready = false
    this.#inFlight = this.#sent = this.#appended = this.#silentMs = 0
    this.#exchanges.failAll(cause)
    this.#watch()
  }
}

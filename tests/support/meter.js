// A provider's side of a quota: a sliding window that shares no logic with the limiter. Input is
// charged when a request arrives and output when it ends. Time is Date.now(), real or faked.
//
//   const meter = new Meter({ windowMs: 2000, tpm: 50_000, rpm: 100, concurrency: 4 })
//   const ticket = meter.admit(inputTokens)
//   if (ticket.refused) ...   // 'tokens', 'requests' or 'concurrency'; see ticket.retryAfterMs
//   else ticket.finish(outputTokens)
//
// A limit that is left out is not enforced. Limits may be assigned at any time.

export class Meter {
  inFlight = 0
  peakInFlight = 0
  #charges = []

  constructor({ windowMs = 60_000, tpm = Infinity, rpm = Infinity, concurrency = Infinity } = {}) {
    Object.assign(this, { windowMs, tpm, rpm, concurrency })
  }

  /** What the window holds of 'tokens' or 'requests'. */
  used(measure) {
    const horizon = Date.now() - this.windowMs
    while (this.#charges[0]?.at <= horizon) this.#charges.shift()
    return this.#charges.reduce((sum, charge) => sum + charge[measure], 0)
  }

  /** How long until the window holds at most `level` of a measure. */
  msUntil(measure, level) {
    let held = this.used(measure)
    if (held <= level) return 0
    const last = this.#charges.find((charge) => (held -= charge[measure]) <= level)
    return last ? last.at + this.windowMs - Date.now() : this.windowMs
  }

  admit(inputTokens) {
    if (this.inFlight >= this.concurrency) return { refused: 'concurrency', retryAfterMs: 1000 }
    const levels = { requests: this.rpm - 1, tokens: this.tpm - inputTokens }
    for (const [measure, level] of Object.entries(levels)) {
      const retryAfterMs = this.msUntil(measure, level)
      if (retryAfterMs > 0) return { refused: measure, retryAfterMs }
    }
    this.#charges.push({ at: Date.now(), tokens: inputTokens, requests: 1 })
    this.peakInFlight = Math.max(this.peakInFlight, ++this.inFlight)
    return {
      finish: (outputTokens) => {
        this.inFlight--
        this.#charges.push({ at: Date.now(), tokens: outputTokens, requests: 0 })
      },
    }
  }
}

/** How the mock providers word each of the meter's refusals. */
export const REFUSALS = {
  tokens: 'Rate limit reached on tokens per min (TPM).',
  requests: 'Rate limit reached on requests per min (RPM).',
  concurrency: 'Rate limit reached: too many concurrent requests.',
}

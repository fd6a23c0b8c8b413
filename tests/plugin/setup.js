// The in-process host on a fake clock that starts at 0, with stderr captured.
import FakeTimers from '@sinonjs/fake-timers'
import { STOP, createHost, failed, sleep, text, usage, user } from '../support/host.js'

const START = Date.UTC(2030, 0, 1)

/** Milliseconds since the test began. */
export const now = () => Date.now() - START

/** A request that the estimator puts within a few percent of `tokens`. */
export const prompt = (tokens) => ({ messages: [user(' word'.repeat(tokens))] })

/** An adapter that takes `ms` between its first chunk and its usage. */
export const answers = (input, output = 0, ms = 0) => async function* () {
  yield text('ok')
  if (ms > 0) await sleep(ms)
  yield* [usage(input, output), STOP]
}

export const tooMany = (more) =>
  ({ code: 'RATE_LIMIT', status: 429, message: 'Too many requests', ...more })

/** An adapter whose first `count` attempts fail. */
export const failsFirst = (count, failure) => () =>
  (count-- > 0 ? [failed(failure)] : answers(100, 10)())

export const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index))

export const gaps = (times) => times.slice(1).map((time, index) => time - times[index])

const settle = () => new Promise(setImmediate)

export async function setup(t, { config = {}, ...options } = {}) {
  const clock = FakeTimers.install({ now: START, toFake: ['Date', 'setTimeout', 'clearTimeout'] })
  const log = []
  const { write } = process.stderr
  process.stderr.write = (lines) => log.push(...String(lines).trimEnd().split('\n')) > 0
  const host = await createHost({ ...options, config: null })
  t.after(async () => {
    await host.close()
    clock.uninstall()
    process.stderr.write = write
  })
  if (config) await host.enable(config)

  const pool = async (name = 'p') => (await host.snapshot()).pools.find((p) => p.name === name)

  return Object.assign(host, {
    clock,
    log,
    pool,
    advance: (ms) => clock.tickAsync(ms),
    sentAt: () => host.sent.map(({ at }) => at - START),
    tokens: async (name) => (await pool(name)).limits[0].used,
    limit: async (measure, source) => (await pool()).limits
      .find((row) => row.measure === measure && row.source === source),

    /** Runs the clock until the promise, or each of a list, has settled. */
    async finish(work) {
      const all = Array.isArray(work) ? Promise.all(work) : work
      let settled = false
      all.catch(() => {}).then(() => (settled = true))
      for (await settle(); !settled; await settle()) {
        if (clock.countTimers() === 0) throw new Error(`Hangs at ${now()} ms with no timer set`)
        clock.next()
      }
      return all
    },

    /** One step each for `count` agents, begun together. */
    agents: (count, request) =>
      repeat(count, (index) => host.step({ sessionId: `agent-${index}`, ...request })),
  })
}

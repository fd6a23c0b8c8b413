import assert from 'node:assert/strict'
import { test } from 'node:test'
import { failed } from '../support/host.js'
import { answers, now, setup, tooMany } from './setup.js'

const [MINUTE, HOUR] = [60_000, 3_600_000]
const TO_Q = [{ provider: 'p', overflow: [{ provider: 'q', model: 'n' }] }]

/** The agent loop's steps, which propose the route of the step before. */
function agentOn(host, id = 's') {
  const agent = { id, session: { id, events: [], append() {} } }
  let config = { provider: 'p', model: 'm', maxTokens: 50 }
  let step = 0
  return async () => {
    const place = { agent, turn: 1, step: ++step, signal: new AbortController().signal }
    for (;;) {
      config = await host.ctx.waterfall('agent/request', place, async () => config)
      const chunks = await host.call({ ...config, sessionId: id, signal: place.signal })
      const { reason } = chunks.at(-1)
      if (!reason.failure) return config
      const error = { ...place, provider: config.provider, failure: reason.failure }
      const action = await host.ctx.waterfall('agent/request-error', error, async () => undefined)
      if (action?.kind !== 'retry') return reason.failure
    }
  }
}

test('a daily budget ends a turn at once, or with maxWaitMs waits for its reset', async (t) => {
  const budgets = [{ per: '1d', requests: 1, resetAt: '00:00 America/Los_Angeles' }]
  const host = await setup(t, { config: { budgets } })
  await host.finish(host.step())
  const { failure } = await host.finish(host.step())
  assert.match(failure.message, /budget of 1 request per 1d for p is spent, and resets in 8h/)
  assert.equal(now(), 0)

  await host.reload({ budgets, maxWaitMs: '1d' })
  assert.equal((await host.finish(host.step())).kind, 'stop')
  assert.deepEqual(host.sentAt(), [0, 8 * HOUR])
})

test('the day on which the clocks go forward has 23 hours', async (t) => {
  const budgets = [{ per: '1d', requests: 9, resetAt: '00:00 America/Los_Angeles' }]
  const host = await setup(t, { config: { budgets } })
  await host.advance(Date.UTC(2030, 2, 10, 8) - Date.now())
  await host.finish(host.step())
  assert.equal((await host.pool()).budgets[0].resetsInMs, 23 * HOUR)
})

test('a plan that runs out moves the agent, which comes back when it has reset', async (t) => {
  const spent = tooMany({ message: '5-hour usage limit reached' })
  const adapter = ({ provider }) =>
    provider === 'p' && now() < HOUR ? [failed(spent)] : answers(100, 10)()
  const host = await setup(t, { config: { limits: TO_Q }, adapter })
  const step = agentOn(host)
  assert.deepEqual(await host.finish(step()), { provider: 'q', model: 'n' })
  assert.deepEqual(await host.finish(step()), { provider: 'q', model: 'n' })
  assert.deepEqual(host.sent.map(({ options }) => options.provider), ['p', 'q', 'q'])
  assert.equal(now(), 0)
  assert.ok(host.log.join().includes('Overflow from p/m to q/n, because the provider'))
  await host.advance(HOUR)
  assert.deepEqual(await host.finish(step()), { provider: 'p', model: 'm', maxTokens: 50 })
})

test('a step that waits while the budget runs out takes the other route', async (t) => {
  const rule = { ...TO_Q[0], rpmLimit: 1, budgets: [{ per: '1d', requests: 2 }] }
  const host = await setup(t, { config: { limits: [rule], overflowAfterMs: '1h' } })
  const ends = await host.finish(['a', 'b', 'c'].map((id) => agentOn(host, id)()))
  assert.deepEqual(ends.map(({ provider }) => provider), ['p', 'p', 'q'])
  assert.deepEqual(host.sentAt(), [0, MINUTE, MINUTE])
})

test('a route that the host does not have is named once, and left out', async (t) => {
  const config = { rpmLimit: 1, overflow: [{ provider: 'nowhere' }] }
  const host = await setup(t, { config })
  const step = agentOn(host)
  await host.finish(step())
  assert.equal((await host.finish(step())).provider, 'p')
  assert.equal(host.log.filter((line) => line.includes('unknown route "nowhere/m"')).length, 1)
})

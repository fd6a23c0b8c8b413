// The limiter never fails or alters a request, whatever it is given and whatever befalls it.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inspect } from 'node:util'
import { STOP, failed, text, usage, user } from '../support/host.js'
import { core } from './core-spy.js'
import { answers, failsFirst, prompt, repeat, setup, tooMany } from './setup.js'

const oneLine = (value) => inspect(value, { breakLength: Infinity, depth: 5, compact: true })

async function assertStillLimits(host) {
  await host.advance(60_000)
  const before = host.sent.length
  await host.finish(host.agents(3, { chunks: undefined }))
  const [first, ...rest] = host.sentAt().slice(before)
  assert.deepEqual(rest, [first, first + 60_000])
}

const oddStreams = [
  [],
  [text('never finished')],
  [STOP, STOP, usage(5, 5)],
  [null, undefined, 7, 'text', {}, { type: 'from-a-later-host' }, STOP],
  [{ type: 'usage' }, { type: 'usage', usage: null }, STOP],
  ...[0, -5, NaN, Infinity, '12', null, 1.5, 12n].map((n) => [text('a'), usage(n, n), STOP]),
  [usage(10, 10, { cacheReadTokens: NaN, cacheWriteTokens: -1, totalTokens: 'x' }), STOP],
  [{ type: 'text-delta' }, text(7), { type: 'tool-call-delta' }, text('\ud83d'), STOP],
  [{ type: 'finish' }],
  [{ type: 'finish', reason: { kind: 'error' } }],
  [failed({ message: null, code: 7, status: 'x', providerRetryAfterMs: NaN })],
]
for (const chunks of oddStreams) {
  test(`passes through and poisons nothing: ${oneLine(chunks)}`, async (t) => {
    const adapter = (options) => options.chunks ?? answers(10)()
    const host = await setup(t, { config: { rpmLimit: 2, maxConcurrent: 1 }, adapter })
    const seen = await host.finish(host.call({ chunks }))
    assert.equal(seen.length, chunks.length)
    seen.forEach((chunk, index) => assert.equal(chunk, chunks[index]))
    const tokens = await host.tokens()
    assert.ok(tokens >= 0 && tokens < 100, `${tokens} tokens`)
    assert.deepEqual(host.log.filter((line) => line.includes('Internal fault')), [])
    await assertStillLimits(host)
  })
}

test('an absurd usage holds requests back for one window at most', async (t) => {
  const adapter = ({ sessionId }) => (sessionId === 's' ? answers(1e300, 1e300) : answers(10))()
  const host = await setup(t, { config: { rpmLimit: 2 }, adapter })
  await host.step()
  await assertStillLimits(host)
})

const circular = { name: 't', description: 'd', parameters: {} }
circular.parameters.self = circular
const withContent = (content) => ({ messages: [{ ...user(''), content }] })
const oddRequests = [
  { messages: [] },
  { sessionId: undefined },
  ...[NaN, -1, Infinity].map((maxTokens) => ({ maxTokens })),
  { tools: [circular] },
  withContent('a plain string'),
  withContent([null, { type: 'text' }, { type: 'image' }, { type: 'from-a-later-host' }]),
]
for (const request of oddRequests) {
  test(`is sent: ${oneLine(request).slice(0, 120)}`, async (t) => {
    const host = await setup(t, { config: { rpmLimit: 2 } })
    assert.deepEqual(await host.finish(host.step(request)), { kind: 'stop' })
    await assertStillLimits(host)
  })
}

test('a request of a million tokens is weighed whole', async (t) => {
  const host = await setup(t, { config: { tpmLimit: '10M' }, adapter: () => [text('a'), STOP] })
  await host.step(prompt(1_000_000))
  const tokens = await host.tokens()
  assert.ok(tokens > 850_000 && tokens < 1_250_000, `${tokens} tokens`)
})

test('the error of a later listener reaches the caller, and frees the slot', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 2, maxConcurrent: 1 } })
  const error = new Error('another plugin broke')
  const remove = host.ctx.on('llm/stream', () => {
    throw error
  })
  await assert.rejects(host.step(), (thrown) => thrown === error)
  remove()
  await assertStillLimits(host)
})

/** A wait, a 429, a retry and a status, with a trap in place of the core's `trapAt`th call. */
async function runWithTrap(t, trapAt) {
  const host = await setup(t, {
    config: { rpmLimit: 2, quiet: true }, adapter: failsFirst(1, tooMany()),
  })
  let calls = 0
  core.beforeCall = () => {
    if (++calls === trapAt) throw new WebAssembly.RuntimeError('unreachable')
  }
  const reasons = await host.finish(host.agents(3)).finally(() => (core.beforeCall = undefined))
  assert.deepEqual(reasons, repeat(3, () => ({ kind: 'stop' })))
  const trapped = calls >= trapAt
  assert.equal(host.log.filter((line) => line.includes('unreachable')).length, trapped ? 1 : 0)
  assert.deepEqual(await host.finish(host.step()), { kind: 'stop' })
  return trapped
}

test('a trap at any call into the core is logged, and fails no request', async (t) => {
  let trapAt = 0
  for (let trapped = true; trapped;) {
    trapped = false
    await t.test(`call ${++trapAt}`, async (inner) => {
      trapped = true
      trapped = await runWithTrap(inner, trapAt)
    })
    assert.ok(trapAt < 1000, 'the run never ends cleanly')
  }
  assert.ok(trapAt > 10, 'the spy sees the calls')
})

// What the plugin tells the core about who is asking, and what it does with a call turned away.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { answers, setup } from './setup.js'

/** A step as the agent loop makes it: announced first. */
async function stepOf(host, header) {
  const { signal } = new AbortController()
  await host.ctx.waterfall('agent/request', { signal, agent: { session: { header } } }, () => ({}))
  return host.step({ sessionId: header.id, signal })
}

test('a conversation and its subagents are one client, and a fork is another', async (t) => {
  const host = await setup(t, { adapter: answers(100) })
  const headers = [
    { id: 'chat' },
    { id: 'child', origin: 'subagent', parentSession: 'chat' },
    { id: 'grandchild', origin: 'subagent', parentSession: 'child' },
    { id: 'fork', parentSession: 'chat' },
  ]
  for (const header of headers) await stepOf(host, header)
  const { clients } = await host.pool()
  const uses = clients.map(({ name, tokens }) => [name, tokens])
  assert.deepEqual(uses, [['chat', 300], ['fork', 100]])
})

test('a title goes after a turn that came later, and a compaction does not', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 1 } })
  await host.step({ sessionId: 'first' })
  await host.advance(50_000)
  const calls = ['session-title', 'compaction', undefined]
    .map((purpose) => host.call({ purpose, sessionId: String(purpose) }))
  await host.finish(calls)
  assert.deepEqual(host.sent.slice(1).map(({ options }) => options.purpose),
    ['compaction', undefined, 'session-title'])
})

for (const [name, request] of Object.entries({ step: {}, compaction: { purpose: 'compaction' } })) {
  test(`a ${name} that cannot go within maxWaitMs fails at once, and once`, async (t) => {
    const host = await setup(t, { config: { rpmLimit: 1, maxWaitMs: 5000 } })
    await host.step()
    const ask = name === 'step' ? host.step() : host.call(request).then((all) => all[0].reason)
    const { failure } = await host.finish(ask)
    assert.equal(host.clock.now, host.sent[0].at)
    assert.partialDeepStrictEqual(failure, { status: 429, providerRetryAfterMs: 60_000 })
    assert.match(failure.message, /^agent-rate-limit did not send this request: p .*maxWaitMs/)
    assert.deepEqual([host.sent.length, (await host.snapshot()).waits], [1, []])
  })
}

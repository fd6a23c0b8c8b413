// What else in the host's process may get in the plugin's way.
import assert from 'node:assert/strict'
import { channel } from 'node:diagnostics_channel'
import { syncBuiltinESMExports } from 'node:module'
import os from 'node:os'
import { test } from 'node:test'
import { user } from '../support/host.js'
import { answers, setup } from './setup.js'

/** Requests are frozen, so a plugin that changes one has to send a copy through the host again. */
function resendWith(host, change) {
  const copies = new WeakSet()
  host.ctx.on('llm/stream', (options, next) => {
    if (copies.has(options)) return next()
    const copy = { ...options, ...change }
    copies.add(copy)
    return host.ctx.llm.stream(copy)
  })
}

test('a request that a later plugin sends anew counts once, and never awaits itself', async (t) => {
  const host = await setup(t, { config: { maxConcurrent: 1 }, adapter: answers(100, 10, 1000) })
  resendWith(host, { messages: [user('rewritten')] })
  await host.finish(host.agents(2))
  assert.deepEqual(host.sentAt(), [0, 1000])
  assert.equal(await host.tokens(), 220)
})

test('the caller\'s own next request is not taken for one that is sent anew', async (t) => {
  const host = await setup(t, { config: { maxConcurrent: 1 }, adapter: answers(100, 10, 1000) })
  const first = host.step({ sessionId: 's' })
  await new Promise(setImmediate)
  await host.finish(Promise.all([first, host.step({ sessionId: 's' })]))
  assert.deepEqual(host.sentAt(), [0, 1000])
  assert.equal(await host.tokens(), 220)
})

test('a request that is sent on to another provider counts there', async (t) => {
  const host = await setup(t, { config: { limits: [{ provider: 'q', rpmLimit: 1 }] } })
  resendWith(host, { provider: 'q' })
  await host.finish(host.agents(2))
  assert.deepEqual(host.sentAt(), [0, 60_000])
})

test('HTTP events of an unknown shape are ignored, where a throw would end the host', async (t) => {
  async function* adapter() {
    const request = { method: 'POST', origin: 'http://127.0.0.1' }
    for (const event of [undefined, {}, { request }]) {
      channel('undici:request:create').publish(event)
      channel('undici:request:headers').publish(event)
    }
    yield* answers(100, 10)()
  }
  const host = await setup(t, { adapter })
  assert.deepEqual(await host.finish(host.step()), { kind: 'stop' })
  assert.equal(await host.tokens(), 110)
})

test('a user with no home folder is limited all the same', async (t) => {
  t.mock.method(os, 'homedir', () => {
    throw new Error('uv_os_homedir returned ENOENT')
  })
  syncBuiltinESMExports()
  t.after(() => {
    t.mock.restoreAll()
    syncBuiltinESMExports()
  })
  const host = await setup(t, { config: { rpmLimit: 1 } })
  await host.finish(host.agents(2))
  assert.deepEqual(host.sentAt(), [0, 60_000])
})

// Waiting, leaving, reloading and stopping.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { Agent, request } from 'node:http'
import { connect } from 'node:net'
import { test } from 'node:test'
import { until } from '../support/wait.js'
import { chat } from './support/apis.js'
import {
  begin, delta, send, startProxy, startServer, untilMetric, withProvider, withServer,
} from './support/rig.js'

const hang = () => {}
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))

test('a client that leaves cancels the upstream call and frees its slot', async (t) => {
  const { proxy, seen } = await withServer(t, hang, { maxConcurrent: 1 })
  const stages = ['', delta({ role: 'assistant' }), delta({ content: 'a' }), 'x'.repeat(30e6)]
  for (const [index, sent] of stages.entries()) {
    const call = begin(proxy, chat('hi', { stream: true }))
    const upstream = await until(() => seen[index], 'the slot')
    if (sent) upstream.response.write(sent)
    if (index >= 2) await until(() => call.received)
    call.leave()
    await until(() => upstream.closed, 'the cancel')
  }
  await untilMetric(proxy, 'in_flight', 0)
})

test('a waiter that leaves is never sent, and uses no quota', async (t) => {
  const { proxy, seen } = await withServer(t, hang, { maxConcurrent: 1, rpmLimit: 2 })
  const first = begin(proxy, chat('first'))
  await until(() => seen[0])
  for (const leave of ['destroy', 'resetAndDestroy']) {
    const socket = connect(proxy.port, '127.0.0.1')
    socket.write('GET /gone HTTP/1.1\r\nHost: localhost\r\n\r\n')
    await untilMetric(proxy, 'waiting', 1)
    socket[leave]()
    await untilMetric(proxy, 'waiting', 0)
  }
  const last = begin(proxy, { path: '/last' })
  seen[0].response.end()
  await first.done
  await until(() => seen[1])
  assert.equal(seen[1].url, '/last')
  last.leave()
})

test('requests that start together are reserved for, so only those that fit go', async (t) => {
  const { proxy, seen } = await withServer(t, hang, { tpmLimit: 10_000, safetyFactor: 1 })
  const calls = times(5, (index) => begin(proxy, chat(`${index} ${'some words '.repeat(2500)}`)))
  await untilMetric(proxy, 'waiting', 4)
  await until(() => seen.length === 1)
  for (const call of calls) call.leave()
})

test('a request that is larger than the limit is tried', async (t) => {
  const { proxy } = await withProvider(t, { tpmLimit: 1000 })
  assert.equal((await send(proxy, chat('some words '.repeat(5000)))).status, 200)
})

test('a hidden limit on concurrency is learned, and every call finishes', async (t) => {
  const hidden = { concurrency: 3, firstByteMs: 50 }
  const { proxy } = await withProvider(t, { maxBackoffMs: 100 }, hidden)
  const replies = await Promise.all(times(10, () => send(proxy, chat())))
  assert.deepEqual(replies.map(({ status }) => status), times(10, () => 200))
})

test('SIGHUP keeps the window and the waiters, and changes limits and upstreams', async (t) => {
  const { proxy, seen } = await withServer(t, undefined, { rpmLimit: 5 })
  const other = await startServer(t)
  const calls = times(10, () => send(proxy, chat()))
  await untilMetric(proxy, 'waiting', 5)
  await proxy.reload({ upstream: 'nonsense', rpmLimit: 100 })
  assert.equal(await proxy.metric('waiting'), 5)
  await proxy.reload({ upstream: other.url, rpmLimit: 11 })
  await Promise.all(calls)
  await send(proxy, chat())
  assert.deepEqual([seen.length, other.seen.length], [10, 1])
  assert.equal(await proxy.metric('limit_used', 'measure="requests"'), 11)
})

test('SIGTERM finishes streams and waiters, and does not wait for idle clients', async (t) => {
  const { proxy, seen } = await withServer(t, hang, { maxConcurrent: 1 })
  const agent = new Agent({ keepAlive: true })
  t.after(() => agent.destroy())
  const [idle] = await once(request(`${proxy.url}/metrics`, { agent }).end(), 'response')
  idle.resume()
  const streaming = begin(proxy, chat())
  await until(() => seen[0])
  seen[0].response.write(delta({ content: 'a' }))
  const waiting = begin(proxy, chat())
  await untilMetric(proxy, 'waiting', 1)

  proxy.child.kill('SIGTERM')
  await until(() => proxy.log.includes('Finishing'))
  await assert.rejects(send(proxy, chat()), { code: 'ECONNREFUSED' })
  seen[0].response.end('end')
  await until(() => seen[1])
  seen[1].response.end('second')
  assert.equal((await streaming.done).text, `${delta({ content: 'a' })}end`)
  assert.equal((await waiting.done).text, 'second')
  assert.equal(await proxy.exited, 0)
})

test('a second signal cuts streams off visibly', async (t) => {
  const { proxy } = await withServer(t, (reply) => reply.write(delta({ content: 'a' })))
  const call = begin(proxy, chat())
  await until(() => call.received)
  assert.equal(await proxy.stop(), 130)
  assert.equal((await call.done).complete, false)
})

test('it raises its own limit on open files', async (t) => {
  const { url, seen } = await startServer(t, (reply) => reply.write(delta({ content: 'a' })))
  const proxy = await startProxy(t, { upstream: url }, { shell: 'ulimit -Sn 64' })
  const calls = times(150, () => begin(proxy, chat()))
  await until(() => calls.every(({ received }) => received))
  for (const { response } of seen) response.end()
  for (const call of calls) assert.ok((await call.done).complete)
})

test('out of descriptors, it says so once and recovers', async (t) => {
  const { url } = await startServer(t)
  const proxy = await startProxy(t, { upstream: url }, { shell: 'ulimit -n 40' })
  const sockets = times(60, () => connect(proxy.port, '127.0.0.1'))
  await until(() => proxy.log.includes('New connections must wait'))
  for (const socket of sockets) socket.destroy()
  await until(async () => (await send(proxy, chat())).status === 200)
  assert.equal(proxy.log.match(/must wait/g).length, 1)
})

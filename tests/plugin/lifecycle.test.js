// Stop, reload and disable, each at an awkward moment.
import assert from 'node:assert/strict'
import { getEventListeners } from 'node:events'
import { test } from 'node:test'
import { createHost } from '../support/host.js'
import { answers, failsFirst, now, repeat, setup, tooMany } from './setup.js'

const STOPPED = { kind: 'user' }

/** Starts a step, and gives the function that presses Stop and checks that it ends at once. */
function stoppable(host) {
  const stop = new AbortController()
  const ended = assert.rejects(host.step({ sessionId: 'stopped', signal: stop.signal }), STOPPED)
  return async () => {
    const stoppedAt = now()
    stop.abort(STOPPED)
    await host.finish(ended)
    assert.equal(now(), stoppedAt)
  }
}

test('Stop ends a wait at once, and the next waiter takes its place', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 1 } })
  await host.step()
  const pressStop = stoppable(host)
  const next = host.step()
  await host.advance(5000)
  await pressStop()
  await host.finish(next)
  assert.deepEqual(host.sentAt(), [0, 60_000])
})

test('Stop on the only waiter leaves no timer and charges nothing', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 1 } })
  await host.step()
  const pressStop = stoppable(host)
  await host.advance(5000)
  await pressStop()
  assert.equal(host.clock.countTimers(), 0)
  assert.equal(await host.tokens(), 110)
  assert.deepEqual((await host.snapshot()).waits, [])
})

test('Stop ends a back-off at once', async (t) => {
  const host = await setup(t, { adapter: failsFirst(9, tooMany()) })
  const pressStop = stoppable(host)
  await host.advance(7000)
  await pressStop()
  assert.deepEqual((await host.snapshot()).waits, [])
  await host.advance(120_000)
  assert.deepEqual(host.sentAt(), [0, 2000, 6000])
})

test('a call that was stopped before it began neither waits nor counts', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 1 } })
  const stopped = () => assert.rejects(host.step({ signal: AbortSignal.abort(STOPPED) }), STOPPED)
  await host.finish(stopped())
  await host.finish(host.step())
  await host.finish(stopped())
  assert.deepEqual(host.sentAt(), [0])
  assert.equal(now(), 0)
})

test('waits leave no listener on the signal of a long turn', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 1 }, adapter: failsFirst(2, tooMany()) })
  const { signal } = new AbortController()
  for (let step = 0; step < 3; step++) await host.finish(host.step({ signal }))
  assert.deepEqual(getEventListeners(signal, 'abort'), [])
})

test('a stream left after one chunk frees its slot and closes the adapter', async (t) => {
  let closed = 0
  async function* adapter() {
    try {
      yield* answers(10)()
    } finally {
      closed++
    }
  }
  const host = await setup(t, { config: { maxConcurrent: 1 }, adapter })
  const stream = host.stream()[Symbol.asyncIterator]()
  await stream.next()
  await stream.return()
  assert.equal(closed, 1)
  await host.finish(host.step())
  assert.deepEqual(host.sentAt(), [0, 0])
})

test('a stream that is never read holds no slot', async (t) => {
  const host = await setup(t, { config: { maxConcurrent: 1 } })
  host.stream()
  await host.finish(host.step())
  assert.deepEqual(host.sentAt(), [0])
})

test('a reload keeps the window and the waiters', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 5 } })
  const steps = host.agents(10)
  await host.advance(1000)
  await host.reload({ rpmLimit: 5, tpmLimit: 900_000 })
  assert.equal(await host.tokens(), 550)
  assert.deepEqual(await host.finish(steps), repeat(10, () => ({ kind: 'stop' })))
  assert.deepEqual(host.sentAt(), [...repeat(5, () => 0), ...repeat(5, () => 60_000)])
})

test('a raised limit wakes the waiters that fit, and a lowered one holds the rest', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 1 } })
  const steps = host.agents(4)
  await host.advance(1000)
  await host.reload({ rpmLimit: 3 })
  await host.advance(1000)
  await host.reload({ rpmLimit: 1 })
  await host.finish(steps)
  assert.deepEqual(host.sentAt(), [0, 1000, 1000, 61_000])
})

test('a call in flight across a reload is booked once, and keeps its slot', async (t) => {
  const host = await setup(t, { config: { maxConcurrent: 1 }, adapter: answers(700, 30, 5000) })
  const first = host.step()
  await host.advance(1000)
  await host.reload({ maxConcurrent: 1, verbose: true })
  await host.finish([first, host.step({ sessionId: 'b' })])
  assert.deepEqual(host.sentAt(), [0, 5000])
  assert.equal(await host.tokens(), 1460)
})

test('a reload during a back-off keeps the wait and the count', async (t) => {
  const host = await setup(t, { config: { maxRetries: 2 }, adapter: failsFirst(9, tooMany()) })
  const step = host.step()
  await host.advance(3000)
  await host.reload({ maxRetries: 2, quiet: true })
  assert.equal((await host.finish(step)).kind, 'error')
  assert.deepEqual(host.sentAt(), [0, 2000, 6000])
})

test('disabling releases the waiters once no reload has followed for 2 s', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 1 } })
  const steps = host.agents(3)
  await host.advance(1000)
  await host.disable()
  assert.deepEqual(await host.finish(steps), repeat(3, () => ({ kind: 'stop' })))
  await host.step()
  assert.deepEqual(host.sentAt(), [0, 3000, 3000, 3000])
  assert.equal(await host.command(), undefined)
  assert.equal(host.clock.countTimers(), 0)
})

test('disabling ends a back-off too', async (t) => {
  const failure = tooMany({ providerRetryAfterMs: 300_000 })
  const host = await setup(t, { adapter: failsFirst(1, failure) })
  const step = host.step()
  await host.advance(1000)
  await host.disable()
  assert.equal((await host.finish(step)).kind, 'stop')
  assert.deepEqual(host.sentAt(), [0, 3000])
})

test('enabling again within 2 s releases nobody', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 1 } })
  const steps = host.agents(2)
  await host.advance(1000)
  await host.disable()
  await host.advance(1999)
  await host.enable({ rpmLimit: 1 })
  await host.finish(steps)
  assert.deepEqual(host.sentAt(), [0, 60_000])
})

test('enabling again much later limits again', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 1 } })
  await host.disable()
  await host.advance(100_000)
  await host.enable({ rpmLimit: 1 })
  await host.finish(host.agents(2))
  assert.deepEqual(host.sentAt(), [100_000, 160_000])
})

test('two hosts in one process stay apart', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 1 } })
  const other = await createHost({ config: { rpmLimit: 2 } })
  await host.finish([...host.agents(2), other.step(), other.step()])
  assert.deepEqual(other.sent.map(({ at }) => at), repeat(2, () => host.sent[0].at))
  assert.deepEqual(host.sentAt(), [0, 60_000])
  await other.close()
})

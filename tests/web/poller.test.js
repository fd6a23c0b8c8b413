// When the client asks the host for a snapshot, on a fake clock.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import FakeTimers from '@sinonjs/fake-timers'
import { createPoller } from '../../plugin/client/poller.js'

const QUIET = { pools: [{ inFlight: 0 }], waits: [] }

function setUp(t) {
  const clock = FakeTimers.install({ toFake: ['setTimeout', 'clearTimeout', 'Date'] })
  t.after(() => clock.uninstall())
  globalThis.document = Object.assign(new EventTarget(), { hidden: false })
  const rig = { clock, times: [], sessions: [], shown: [], answer: () => QUIET }
  const poller = createPoller(async (sessionId) => {
    rig.times.push(Date.now())
    rig.sessions.push(sessionId)
    return rig.answer()
  })
  const show = (reading) => rig.shown.push(reading?.snapshot)
  rig.watch = (options) => poller.watch({ sessionId: 'a', eager: false, show, ...options })
  rig.setHidden = (hidden) => {
    document.hidden = hidden
    document.dispatchEvent(new Event('visibilitychange'))
  }
  return rig
}

const refuse = () => Promise.reject(new Error('HTTP 405'))

test('components share one slow poll while nothing happens', async (t) => {
  const { clock, times, watch } = setUp(t)
  watch()
  watch()
  await clock.tickAsync(11_000)
  assert.deepEqual(times, [0, 5000, 10_000])
})

for (const [cause, snapshot, eager] of [
  ['a running turn', QUIET, true],
  ['a wait', { ...QUIET, waits: [{}] }, false],
  ['a call in flight', { ...QUIET, pools: [{ inFlight: 1 }] }, false],
]) {
  test(`${cause} speeds it up`, async (t) => {
    const rig = setUp(t)
    rig.answer = () => snapshot
    rig.watch({ eager })
    await rig.clock.tickAsync(1500)
    assert.deepEqual(rig.times, [0, 700, 1400])
  })
}

test('a change of conversation during a request is followed by one more, not two', async (t) => {
  const rig = setUp(t)
  rig.answer = () => new Promise((resolve) => setTimeout(resolve, 300, QUIET))
  const leave = rig.watch()
  await rig.clock.tickAsync(100)
  leave()
  rig.watch({ sessionId: 'b' })
  rig.watch({ sessionId: 'b' })
  await rig.clock.tickAsync(4000)
  assert.deepEqual(rig.sessions, ['a', 'b'])
  assert.deepEqual(rig.times, [0, 301]) // A timer of 0 ms takes one.
})

test('a hidden tab is silent, and catches up as soon as it is shown', async (t) => {
  const { clock, times, watch, setHidden } = setUp(t)
  watch({ eager: true })
  await clock.tickAsync(100)
  setHidden(true)
  await clock.tickAsync(59_900)
  setHidden(false)
  await clock.tickAsync(100)
  assert.deepEqual(times, [0, 60_000])
})

test('nothing is left running when the last component goes in mid-request', async (t) => {
  const rig = setUp(t)
  rig.answer = () => new Promise((resolve) => setTimeout(resolve, 300, QUIET))
  const leave = rig.watch()
  await rig.clock.tickAsync(100)
  leave()
  await rig.clock.tickAsync(300)
  rig.setHidden(false)
  assert.equal(rig.clock.countTimers(), 0)
})

test('failures back off to 30 s, and a success ends that', async (t) => {
  const rig = setUp(t)
  rig.answer = refuse
  rig.watch({ eager: true })
  await rig.clock.tickAsync(80_000)
  rig.answer = () => QUIET
  await rig.clock.tickAsync(25_000)
  const gaps = rig.times.slice(1).map((time, index) => time - rig.times[index])
  assert.deepEqual(gaps, [700, 1400, 2800, 5600, 11_200, 22_400, 30_000, 30_000, 700])
})

test('the last reading outlasts a reload of the host half, but not its absence', async (t) => {
  const rig = setUp(t)
  rig.watch({ eager: true })
  await rig.clock.tickAsync(0)
  rig.answer = refuse
  await rig.clock.tickAsync(2800)
  assert.deepEqual(rig.shown, [undefined, QUIET, QUIET, QUIET, undefined])
})

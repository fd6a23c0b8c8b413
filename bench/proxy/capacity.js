// Memory when idle, with many streams open, and with very large requests.
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { chat } from '../../tests/proxy/support/apis.js'
import { begin, delta, send, startServer, untilMetric } from '../../tests/proxy/support/rig.js'
import { until } from '../../tests/support/wait.js'
import { cpuMicroseconds } from './nginx.js'

const STREAMS = 2000
const WAITERS = 10_000
const IMAGE = { type: 'image_url', image_url: { url: `data:image/png;base64,${'A'.repeat(5e6)}` } }
const TURN = 'The parser reads each line, and keeps the "ones" that matter.\n'.repeat(30)
const megabytes = (proxy, field) => `${proxy.megabytes(field).toFixed(1)} MB`

const large = (request) => async (proxy, seen) => {
  const { done } = begin(proxy, request)
  await until(() => seen[0])
  seen[0].response.end('{}')
  assert.equal((await done).status, 200)
  return `${(seen[0].body.length / 1e6).toFixed(1)} MB body; peak ${megabytes(proxy, 'VmHWM')}`
}

const CASES = {
  Idle: async (proxy) => megabytes(proxy),

  async [`${STREAMS} open streams`](proxy, seen) {
    const calls = Array.from({ length: STREAMS }, () => begin(proxy, chat('hi', { stream: true })))
    await until(() => seen.length === STREAMS)
    for (const { response } of seen) response.write(delta({ content: 'a' }))
    await until(() => calls.every(({ received }) => received))
    const held = megabytes(proxy)
    for (const { response } of seen) response.end()
    for (const { done } of calls) assert.ok((await done).complete)
    await sleep(3000)
    return `${held}; ${megabytes(proxy)} afterwards`
  },

  async [`${WAITERS} waiters`](proxy) {
    await proxy.reload({ maxConcurrent: 1 })
    const calls = []
    for (let batch = 1; batch <= 10; batch++) {
      calls.push(...Array.from({ length: WAITERS / 10 }, () => begin(proxy, chat())))
      await untilMetric(proxy, 'waiting', calls.length - 1)
    }
    const held = megabytes(proxy)
    for (const { leave } of calls.reverse()) leave()
    await untilMetric(proxy, 'waiting', 0)
    assert.equal((await send(proxy, { path: '/metrics' })).status, 200)
    return held
  },

  '50 MB of images': large(chat([Array(10).fill(IMAGE)])),
  'A million tokens': large(chat(Array(2400).fill(TURN))),
}

/** `start(config)` gives a running proxy. */
export async function measureCapacity(start) {
  console.log('| With the default store | Resident memory | CPU time |\n| --- | --- | --- |')
  for (const [name, run] of Object.entries(CASES)) {
    let close
    const { url, seen } = await startServer({ after: (step) => close = step }, () => {})
    const proxy = await start({ upstream: url, tpmLimit: '1000M', store: undefined })
    try {
      const before = cpuMicroseconds(proxy.child)
      const result = await run(proxy, seen)
      const spent = Math.round((cpuMicroseconds(proxy.child) - before) / 1000)
      console.log(`| ${name} | ${result} | ${spent} ms |`)
    } finally {
      close()
      await proxy.stop()
    }
  }
}

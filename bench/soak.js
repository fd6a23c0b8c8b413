// Real minutes of traffic through the proxy, with cancels, reloads, 429s and broken streams.
// Fails unless memory, descriptors and the ledger stay flat. Needs Linux and `make release`.
//
//   node bench/soak.js [MINUTES]
import assert from 'node:assert/strict'
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { FORMATS, GENERATING } from '../tests/proxy/support/apis.js'
import { launch, RELEASE_BIN } from '../tests/proxy/support/program.js'
import { begin, event, untilMetric } from '../tests/proxy/support/rig.js'
import { startProvider } from '../tests/support/provider.js'

const [WORKERS, SAMPLES, WINDOW_MS] = [16, 10, 5000]
const minutes = Number(process.argv[2] ?? 10)
const LIMIT = { code: 'rate_limit_exceeded', message: 'Rate limit reached.' }

let seed = 1
const random = () => (seed = seed * 48271 % 2147483647) / 2147483647

function script() {
  const roll = random()
  if (roll < 0.002) return { fail: { status: 429, ...LIMIT } }
  if (roll < 0.004) return { events: [event({ error: LIMIT })] }
  if (roll < 0.02) return { fail: { status: 500, code: 'server_error', message: 'It broke.' } }
  return roll < 0.1 && { breakAfter: Math.floor(random() * 4) }
}

const provider = await startProvider({ formats: FORMATS, script, chunkMs: 20 })
const proxy = await launch({
  upstream: provider.url,
  store: undefined,
  windowMs: WINDOW_MS,
  maxBackoffMs: 200,
  adaptive: false,
}, { binary: RELEASE_BIN })
const outcomes = { whole: 0, cut: 0, errors: 0, cancelled: 0 }
let running = true

async function work() {
  const apis = Object.values(GENERATING)
  while (running) {
    const prompt = `${random()} ${'some words '.repeat(random() ** 8 * 10_000)}`
    const call = begin(proxy, apis[seed % apis.length](prompt, { stream: random() < 0.7 }))
    if (random() < 0.1) {
      await sleep(random() * 60)
      call.leave()
      outcomes.cancelled++
    } else {
      const { status, complete } = await call.done
      outcomes[status !== 200 ? 'errors' : complete ? 'whole' : 'cut']++
    }
    provider.requests.length = 0
    await sleep(random() * 400)
  }
}

function sample() {
  const folder = join(proxy.folder, 'agent-rate-limit')
  const bytes = readdirSync(folder)
    .reduce((sum, name) => sum + statSync(join(folder, name)).size, 0)
  return { memory: proxy.megabytes(), descriptors: proxy.descriptors(), ledger: bytes / 2 ** 20 }
}

try {
  const workers = Array.from({ length: WORKERS }, work)
  const samples = []
  console.log('| Minute | Memory, MB | Descriptors | Ledger, MB |\n| --- | --- | --- | --- |')
  for (let index = 1; index <= SAMPLES; index++) {
    for (const maxConcurrent of [2, 4, 12]) {
      await proxy.reload({ maxConcurrent })
      await sleep(minutes * 20_000 / SAMPLES)
    }
    samples.push(sample())
    const cells = [index * minutes / SAMPLES, ...Object.values(samples.at(-1))]
    console.log(`| ${cells.map((value) => Number(value.toFixed(1))).join(' | ')} |`)
  }
  running = false
  await Promise.all(workers)
  await untilMetric(proxy, 'in_flight', 0)
  await untilMetric(proxy, 'waiting', 0)
  console.log('\n', { ...outcomes, retried: await proxy.metric('proxy_retries_total') })
  for (const [name, slack] of Object.entries({ memory: 1, descriptors: WORKERS, ledger: 0.5 })) {
    const peak = (part) => Math.max(...part.map((values) => values[name]))
    const [early, late] = [peak(samples.slice(0, SAMPLES / 2)), peak(samples.slice(SAMPLES / 2))]
    assert.ok(late <= early + slack, `${name} grew from ${early} to ${late}`)
  }
} finally {
  await proxy.stop()
  await provider.close()
}

// What the plugin adds on DSH's real runtime, beside the same host without it.
// usage: node bench/plugin.js [TEXT]    runs the cases whose name holds TEXT
import FakeTimers from '@sinonjs/fake-timers'
import { createUserMessage } from '@deepseek-ai/dsh-llm'
import { STOP, createHost, text, usage, user } from '../tests/support/host.js'

// Many short rounds, so that some run with no other process cutting in.
const ROUNDS = 60
const WINDOW_MS = 100_000
const ROOMY = { tpmLimit: 1e15, rpmLimit: 1e9, windowMs: WINDOW_MS, quiet: true }
const SENTENCE = 'The quota is shared by all 32 agents, so each waits its turn. '
const TOKENS_PER_SENTENCE = 16

// The date moves only when a case moves it, so a window holds just as many entries as it says.
let now = Date.now()
Date.now = () => now

let serial = 0
const message = (tokens) => user(`${serial++} ${SENTENCE.repeat(tokens / TOKENS_PER_SENTENCE)}`)
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const answer = () => [text('ok'), usage(1000, 10), STOP]

const image = (bytes) => createUserMessage({
  source: { kind: 'user' },
  content: [{
    type: 'image',
    attachment: {
      attachmentId: `image-${serial++}`, mediaType: 'image/png', bytes, width: 1920, height: 1080,
    },
  }],
})

/** Goes past `host.stream`, whose own cost would make the plugin's share look smaller. */
async function drain(host, options) {
  const request = Object.freeze({ provider: 'p', model: 'm', sessionId: 's', ...options })
  let last
  for await (const chunk of host.ctx.llm.stream(request)) last = chunk
  if (last.reason.kind !== 'stop') throw new Error(`a call failed: ${JSON.stringify(last)}`)
}

/** Each request extends a conversation that goes back to `history` every 50 steps. */
function conversation(history) {
  const steps = times(50, () => message(400))
  const requests = steps.map((_, step) =>
    ({ messages: Object.freeze([...history, ...steps.slice(0, step + 1)]) }))
  return (index) => requests[index % requests.length]
}

/** Each request has messages that the plugin has not seen, so it must weigh them all. */
const unseen = (history) => () =>
  ({ messages: history.map((one) => Object.freeze({ ...one })) })

const short = { messages: [message(400)] }

// `request()` makes a function from a call's number to its options.
const CASES = [
  { name: 'request: 200 messages', request: () => conversation(times(200, () => message(400))) },
  {
    name: 'chunk: 5,000 in a stream',
    calls: 1,
    units: 5000,
    adapter: () => [...times(5000, () => text('word ')), usage(1000, 5000), STOP],
  },
  { name: '1M tokens: a step', request: () => conversation(times(2500, () => message(400))) },
  { name: '1M tokens: all new', calls: 1, request: () => unseen(times(2500, () => message(400))) },
  { name: '50 MB of images: all new', request: () => unseen(times(100, () => image(500_000))) },
  ...[10, 1000, 100_000].map((entries) => ({
    name: `entries: ${entries.toLocaleString('en')}`,
    stepMs: WINDOW_MS / entries,
    warmUp: entries,
  })),
  ...[10, 1000].map((pools) => ({
    name: `pools: ${pools.toLocaleString('en')}`,
    providers: times(pools, (index) => `p${index}`),
    request: () => (index) => ({ ...short, provider: `p${index % pools}` }),
  })),
  ...[10, 100, 1000, 10_000].map((waiters) => ({
    name: `waiters: ${waiters.toLocaleString('en')}`,
    waiters,
  })),
]

/** Best of several rounds, in microseconds a call. The actions take turns. */
async function race(actions, calls) {
  const best = actions.map(() => Infinity)
  for (let round = 0; round < ROUNDS; round++) {
    for (const [which, action] of actions.entries()) {
      const began = performance.now()
      for (let index = 0; index < calls; index++) await action(round * calls + index)
      best[which] = Math.min(best[which], (performance.now() - began) * 1000 / calls)
    }
  }
  return best
}

/** One request goes in each window, and for each that is served another joins the queue. */
async function queueOf(host, waiters, clock) {
  const stop = new AbortController()
  let served = () => {}
  const join = () => {
    const signal = AbortSignal.any([stop.signal])
    drain(host, { ...short, sessionId: `s${serial++}`, signal })
      .then(() => served(), (error) => stop.signal.aborted || Promise.reject(error))
  }
  await drain(host, short)
  times(waiters, join)
  await new Promise(setImmediate)
  return {
    stop: () => stop.abort(),
    turn: () => new Promise((resolve) => {
      served = resolve
      join()
      now += WINDOW_MS
      clock.tick(WINDOW_MS)
    }),
  }
}

async function measure({
  calls = 50, units = 1, stepMs = 10, warmUp = 0, waiters = 0, adapter = answer, providers,
  request = () => () => short,
}) {
  const clock = FakeTimers.install({ toFake: ['setTimeout', 'clearTimeout'] })
  const config = waiters ? { ...ROOMY, rpmLimit: 1 } : ROOMY
  const bare = await createHost({ config: null, adapter, providers, keepSent: false })
  const limited = await createHost({ config, adapter, providers, keepSent: false })
  const optionsOf = request()
  const callOn = (host) => (index) => {
    if (host === limited) now += stepMs
    return drain(host, optionsOf(index))
  }
  const queue = waiters ? await queueOf(limited, waiters, clock) : undefined
  const actions = [callOn(bare), queue?.turn ?? callOn(limited)]
  for (let index = 0; index < warmUp; index++) await actions[1](index)
  await race(actions, calls)
  const [without, within] = await race(actions, calls)
  const reports = await race([() => limited.command(), () => limited.command('json')], 3)

  const { waiting } = (await limited.snapshot()).pools[0]
  if (waiting !== waiters) throw new Error(`${waiting} requests wait, not ${waiters}`)
  queue?.stop()
  await Promise.all([bare.close(), limited.close()])
  clock.runAll()
  clock.uninstall()
  return { without: without / units, added: (within - without) / units, reports }
}

const micros = (value) => `${value.toFixed(Math.abs(value) < 1 ? 3 : 1)} µs`
const row = ([name, ...cells]) =>
  console.log(`| ${[name.padEnd(24), ...cells.map((cell) => cell.padStart(10))].join(' | ')} |`)

row(['Plugin, store: memory', 'Bare host', 'Added', 'Share', 'Status', 'JSON'])
row(['-'.repeat(24), ...times(5, () => `${'-'.repeat(9)}:`)])
for (const one of CASES.filter(({ name }) => name.includes(process.argv[2] ?? ''))) {
  const { without, added, reports } = await measure(one)
  const share = `${Math.round(100 * added / without)}%`
  row([one.name, micros(without), micros(added), share, ...reports.map(micros)])
}

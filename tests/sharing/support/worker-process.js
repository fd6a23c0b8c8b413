// The plugin on DSH's real runtime in a process of its own, sending to a mock provider.
// Each message from the parent is [id, method, argument]; see worker.js.
import { STOP, createHost, failed, text, usage, user } from '../../support/host.js'

const { name, url, config } = JSON.parse(process.argv[2])
const PROMPT = [user('Step 12: read src/a_1.c, then list (a), (b) and (c). '.repeat(70))]

async function* adapter({ messages, signal }) {
  const content = messages[0].content[0].text
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: 'POST',
    headers: { 'x-worker': name },
    body: JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] }),
    signal,
  })
  const body = await response.json()
  if (!response.ok) {
    return yield failed({ code: 'RATE_LIMIT', status: 429, message: body.error.message })
  }
  yield* [text('ok'), usage(body.usage.prompt_tokens, body.usage.completion_tokens), STOP]
}

const realNow = Date.now
const defaults = { store: undefined, quiet: true, safetyFactor: 1 }
const host = await createHost({ config: { ...defaults, ...config }, adapter })
const step = async (options) => (await host.step({ messages: PROMPT, ...options })).kind
const stop = new AbortController()
let ticks = 0
setInterval(() => ticks++, 10).unref()

const methods = {
  step,
  command: async (input) => (await host.command(input)).text,
  snapshot: () => host.snapshot(),
  ticks: () => ticks,
  skew: (offsetMs) => void (Date.now = () => realNow() + offsetMs),
  stop: () => stop.abort(),
  /** Keeps this many agents busy until `stop`. Gives how each step ended. */
  async run(agents) {
    const ends = []
    await Promise.allSettled(Array.from({ length: agents }, async (_, index) => {
      for (;;) ends.push(await step({ sessionId: `agent-${index}`, signal: stop.signal }))
    }))
    return ends
  },
}

// Node loads its HTTP client on first use, which would otherwise delay the first request.
await (await fetch(url)).arrayBuffer()
process.on('message', async ([id, method, argument]) => {
  process.send([id, await methods[method](argument ?? undefined)])
})
process.send([0])

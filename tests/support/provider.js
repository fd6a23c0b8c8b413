// A metered mock provider on loopback. It charges one token for four bytes of body.
//
//   const provider = await startProvider({ windowMs: 2000, tpm: 50_000, rpm: 100, concurrency: 4 })
//   t.after(provider.close)
//   provider.url        // http://127.0.0.1:PORT; any path prefix will do
//   provider.requests   // the log: { id, at, endedAt, method, path, headers, raw, body, model,
//                       //   stream, hasTools, step, inputTokens, tokens, status, sent, cancelled }
//   provider.refusals() // the entries that got a 429
//   provider.meter      // see meter.js; assign to its limits to change them
//   provider.options    // assign to change the behaviour of later requests
//
// The other options are in DEFAULTS. `script(request)` may return any of them for that request
// alone, or a promise of them, which holds the response back:
//
//   script: (request) => request.id <= 2 && { fail: { status: 429, code: 'x', message: 'y' } }
//
// To speak another API, pass `formats`; formats/chat-completions.js shows the shape.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { chatCompletions } from './formats/chat-completions.js'
import { Meter, REFUSALS } from './meter.js'

export const ANSWER = 'MOCK_OK'

const DEFAULTS = {
  formats: [chatCompletions],
  script: undefined,
  fail: undefined, // { status, code, message } or { status, body }, sent with nothing metered
  headers: {}, // added to the response, over the mock's own
  rateLimitHeaders: false, // state the meter's limits in x-ratelimit-* headers
  retryAfter: false, // put Retry-After on the meter's 429s
  steps: 0, // tool calls before the answer, for a request that offers tools
  pieces: ['MOCK', '_', 'OK'], // the answer
  outputTokens: 20,
  cachedShare: 0, // of the input, reported as read from the cache
  usage: true, // report usage
  firstByteMs: 0,
  chunkMs: 0, // pause after each event of a stream
  events: undefined, // strings to stream in place of the format's
  breakAfter: Infinity, // drop the connection after this many events
}

function rateLimitHeaders(meter) {
  const headers = {}
  for (const [measure, limit] of Object.entries({ tokens: meter.tpm, requests: meter.rpm })) {
    if (limit === Infinity) continue
    headers[`x-ratelimit-limit-${measure}`] = limit
    headers[`x-ratelimit-remaining-${measure}`] = Math.max(0, limit - meter.used(measure))
    headers[`x-ratelimit-reset-${measure}`] = `${meter.msUntil(measure, 0) / 1000}s`
  }
  return headers
}

/** Writes one response, and keeps the request's log entry in step. */
class Reply {
  headers = {}

  constructor(request, response) {
    Object.assign(this, { request, response })
    const left = new AbortController()
    this.signal = left.signal
    response.on('close', () => {
      Object.assign(request, { endedAt: Date.now(), cancelled: !response.writableEnded })
      left.abort()
    })
  }

  /** Ends early if the client leaves. */
  async pause(ms) {
    if (ms > 0) await sleep(ms, undefined, { signal: this.signal }).catch(() => {})
  }

  #head(status, type) {
    this.request.status = status
    this.response.writeHead(status, { 'content-type': type, ...this.headers })
  }

  json(status, body) {
    this.#head(status, 'application/json')
    this.request.sent = typeof body === 'string' ? body : JSON.stringify(body)
    this.response.end(this.request.sent)
  }

  async stream(events, { chunkMs, breakAfter }) {
    this.#head(200, 'text/event-stream')
    this.response.flushHeaders()
    for (const [index, event] of events.entries()) {
      if (this.signal.aborted) return
      if (index === breakAfter) return void this.response.socket.end()
      this.request.sent += event
      this.response.write(event)
      if (index < events.length - 1) await this.pause(chunkMs)
    }
    this.response.end()
  }
}

async function answer(request, reply, format, meter, options) {
  const plan = { inputTokens: request.inputTokens, ...options, ...await options.script?.(request) }
  if (plan.fail) {
    reply.headers = plan.headers
    return reply.json(plan.fail.status, plan.fail.body ?? format.error(plan.fail))
  }
  const { refused, retryAfterMs, finish } = meter.admit(plan.inputTokens)
  reply.headers = {
    ...plan.rateLimitHeaders && rateLimitHeaders(meter),
    ...refused && plan.retryAfter && { 'retry-after': Math.ceil(retryAfterMs / 1000) },
    ...plan.headers,
  }
  if (refused) {
    const error = { status: 429, code: 'rate_limit_exceeded', message: REFUSALS[refused] }
    return reply.json(429, format.error(error))
  }
  request.tokens = plan.inputTokens + plan.outputTokens
  plan.cachedTokens = Math.floor(plan.inputTokens * plan.cachedShare)
  plan.callsTool = request.hasTools && request.step < plan.steps
  await reply.pause(plan.firstByteMs)
  if (request.stream) await reply.stream(plan.events ?? format.events(request, plan), plan)
  else reply.json(200, format.reply(request, plan))
  finish(plan.outputTokens)
}

export async function startProvider(settings = {}) {
  const options = { ...DEFAULTS, ...settings }
  const meter = new Meter(settings)
  const requests = []

  const server = createServer({ keepAliveTimeout: 120_000 }, async (incoming, response) => {
    const raw = await buffer(incoming).catch(() => undefined)
    if (!raw) return
    const { method, url: path, headers } = incoming
    const request = { id: requests.length + 1, at: Date.now(), method, path, headers, raw }
    Object.assign(request, { inputTokens: Math.ceil(raw.length / 4), tokens: 0, sent: '' })
    requests.push(request)
    const reply = new Reply(request, response)
    const format = options.formats.find(({ matches }) => matches(path.split('?')[0]))
    if (!format) return reply.json(404, { error: { message: `No such path: ${path}` } })
    try {
      request.body = JSON.parse(raw)
      Object.assign(request, format.read(request.body, path))
    } catch ({ message }) {
      return reply.json(400, format.error({ status: 400, code: 'invalid_request_error', message }))
    }
    await answer(request, reply, format, meter, options)
  })
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening')

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    meter,
    options,
    refusals: () => requests.filter(({ status }) => status === 429),
    async close() {
      const closed = once(server.close(), 'close')
      server.closeAllConnections()
      await closed
    },
  }
}

// The plugin in this process, on DSH's real Cordis, LLM runtime, commands and built-in retry.
// Only the adapter is scripted, and `step` stands in for the agent loop.
//
//   const host = await createHost({
//     config: { rpmLimit: 1 },                  // `store` defaults to 'memory'; null: no plugin
//     adapter: () => [usage(100, 5), STOP],     // chunks, or an async generator of them
//   })
//   t.after(host.close)
//   await host.call({ messages: [user('hi')] }) // one attempt; gives its chunks
//   await host.step({ sessionId: 'a' })         // attempts until none is retried; gives the reason
//   host.sent                                   // what reached the adapter: { at, options }
//   await host.command('json'), host.snapshot(), host.reload(config), host.disable(), host.enable()
//
// The routes are 'p' (the default), 'q' and 'deepseek-official', or `providers`.
import { Context } from '@deepseek-ai/cordis'
import Timer from '@deepseek-ai/cordis-plugin-timer'
import Commands from '@deepseek-ai/dsh-commands'
import Llm, {
  LlmAdapter, createAssistantMessage, createUserMessage, resolveRetryPolicy,
} from '@deepseek-ai/dsh-llm'
import * as builtInRetry from '@deepseek-ai/dsh-llm-retry'

export const user = (text) =>
  createUserMessage({ content: [{ type: 'text', text }], source: { kind: 'user' } })
export const assistant = (text) => createAssistantMessage({
  content: [{ type: 'text', text }], source: { provider: 'p', model: 'm' },
})

export const text = (piece) => ({ type: 'text-delta', index: 0, text: piece })
export const usage = (inputTokens, outputTokens, more) =>
  ({ type: 'usage', usage: { inputTokens, outputTokens, ...more } })
export const STOP = { type: 'finish', reason: { kind: 'stop' } }
export const failed = (failure, kind = 'error') => ({ type: 'finish', reason: { kind, failure } })

/** Unlike timers/promises, this follows a faked clock. */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

function createAgent(id) {
  const events = []
  const session = { id, events, append: (type, data) => events.push({ type, data }) }
  return { id, session }
}

/** `retryPolicy` is the provider's setting of that name in DSH. `keepSent: false` saves memory. */
export async function createHost({
  config = {}, adapter = () => [text('ok'), usage(100, 10), STOP], retryPolicy, keepSent = true,
  providers = ['p', 'q', 'deepseek-official'],
} = {}) {
  const ctx = new Context()
  const sent = []
  let turn = 0
  const policy = resolveRetryPolicy(retryPolicy, 'retryPolicy')
  let fiber

  for (const service of [Timer, Commands, Llm]) await ctx.plugin(service)
  await ctx.plugin({ apply: (inner) => builtInRetry.apply(inner, {}, { random: () => 0.5 }) })
  ctx.llm.registerAdapter(providers, new class extends LlmAdapter {
    async* stream(options) {
      // As DSH's adapters do: nothing is sent for a call that was stopped.
      options.signal?.throwIfAborted()
      if (keepSent) sent.push({ at: Date.now(), options })
      yield* adapter(options)
    }
  }())

  const withStore = (settings) => ({ store: 'memory', ...settings })

  const host = {
    ctx,
    sent,
    enable: async (settings = config) => {
      fiber = ctx.plugin(await import('../../plugin/index.js'), withStore(settings))
      await fiber
    },
    reload: async (settings) => void await fiber.update(withStore(settings)),
    disable: async () => void await fiber?.dispose(),
    close: async () => void await ctx.fiber.dispose(),

    stream: (options) => ctx.llm.stream(Object.freeze({
      provider: 'p', model: 'm', sessionId: 's', messages: [user('hi')], ...options,
    })),
    call: (options) => Array.fromAsync(host.stream(options)),

    async step(options = {}) {
      const { provider = 'p', sessionId = 's', signal = new AbortController().signal } = options
      const place = { agent: createAgent(sessionId), turn: ++turn, step: 1 }
      for (;;) {
        const { reason } = (await host.call({ ...options, signal })).at(-1)
        signal.throwIfAborted()
        if (!reason.failure) return reason
        const { failure } = reason
        const payload = { ...place, provider, failure, retryPolicy: policy, signal }
        const action = await ctx.waterfall('agent/request-error', payload, async () => undefined)
        signal.throwIfAborted()
        if (action?.kind !== 'retry') return reason
      }
    },

    /** Gives { kind, text }, or undefined if there is no such command. */
    async command(input = '', sessionId = 's') {
      const line = `/agent-rate-limit ${input}`.trim()
      const { signal } = new AbortController()
      return (await ctx.commands.execute(createAgent(sessionId), line, [], signal))?.result
    },
    snapshot: async (sessionId) => JSON.parse((await host.command('json', sessionId)).text),
  }
  if (config) await host.enable()
  return host
}

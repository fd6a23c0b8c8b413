// Plays conversations through the plugin's limiter, with a provider that reports the counts of the
// DeepSeek V3 tokenizer, and compares each estimate with the count that follows it.
import { buildConfig } from '../../plugin/config.js'
import { Core } from '../../plugin/core.js'
import { Scales } from '../../plugin/scales.js'
import { countTokens, seeded } from './corpus.js'

const COMPLETED = 0
const UNLIMITED = { store: 'memory', tpmLimit: 1e12, rpmLimit: 1e9 }
const ROLE_MARKERS = 2 // Tokens that DeepSeek's chat template adds to a message, at most.

/** A limiter that has seen no request, and so has calibrated nothing. */
function newLimiter() {
  const core = new Core()
  const { api } = core
  const scales = new Scales(core)
  const limiter = api.arl_limiter_new(buildConfig(core, UNLIMITED), 1, 0)
  const route = api.arl_route_get(limiter, core.put(0, 'provider'), core.put(1, 'model'))
  return function estimateThenReport(messages, tokens) {
    scales.weigh({ sessionId: 'session', messages })
    const call = api.arl_call_begin(
      limiter, route, core.put(0, 'session'), scales.weight, scales.keptWeight, 0, false, 0)
    const estimate = api.arl_call_estimate(call)
    api.arl_call_on_usage(call, tokens, 0, 0, 1, NaN)
    api.arl_call_end(limiter, call, COMPLETED, 0, 0, 0)
    api.arl_tick(limiter, 0)
    return estimate
  }
}

/** The signed relative error of each request. Each adds one message of 1 to 6 KB of text. */
function playConversation(source, random, requests) {
  const estimateThenReport = newLimiter()
  const messages = []
  let tokens = 0
  return Array.from({ length: requests }, () => {
    const text = source(random, 1000 + Math.floor(5000 * random()))
    messages.push(Object.freeze({ role: 'user', content: [{ type: 'text', text }] }))
    tokens += countTokens(text) + ROLE_MARKERS
    return estimateThenReport(messages, tokens) / tokens - 1
  })
}

function summarize(errors) {
  const sizes = errors.map(Math.abs).sort((a, b) => a - b)
  const at = (share) => sizes[Math.floor(share * sizes.length)]
  return { median: at(0.5), p90: at(0.9), lowest: Math.min(...errors) }
}

/** Errors as shares of the true count, for first requests and for all later ones. */
export function measure(kind, source, { conversations, requests }) {
  const random = seeded(`judge ${kind}`)
  const played = Array.from({ length: conversations },
    () => playConversation(source, random, requests))
  return {
    first: summarize(played.map(([first]) => first)),
    later: summarize(played.flatMap(([, ...later]) => later)),
  }
}

// Anthropic Messages, as a wire format for ../provider.js.
import { namedEvent } from './named-event.js'

const usageOf = ({ inputTokens, cachedTokens, outputTokens }) => ({
  input_tokens: inputTokens - cachedTokens,
  cache_creation_input_tokens: 0,
  cache_read_input_tokens: cachedTokens,
  output_tokens: outputTokens,
})

const messageOf = (request, plan) => ({
  id: 'msg_mock',
  type: 'message',
  role: 'assistant',
  model: request.model,
  content: [{ type: 'text', text: plan.pieces.join('') }],
  stop_reason: 'end_turn',
  usage: usageOf(plan),
})

export const anthropicMessages = {
  matches: (path) => path.endsWith('/messages'),
  read: (body) => ({ stream: body.stream === true, model: body.model }),
  reply: messageOf,

  error: ({ status, code, message }) => ({
    type: 'error',
    error: { type: status === 429 ? 'rate_limit_error' : code, message },
  }),

  events: (request, plan) => [
    namedEvent('message_start', {
      message: {
        ...messageOf(request, { ...plan, outputTokens: 1 }),
        content: [],
        stop_reason: null,
      },
    }),
    namedEvent('content_block_start', { index: 0, content_block: { type: 'text', text: '' } }),
    namedEvent('ping'),
    ...plan.pieces.map((text) =>
      namedEvent('content_block_delta', { index: 0, delta: { type: 'text_delta', text } })),
    namedEvent('content_block_stop', { index: 0 }),
    namedEvent('message_delta', { delta: { stop_reason: 'end_turn' }, usage: usageOf(plan) }),
    namedEvent('message_stop'),
  ],
}

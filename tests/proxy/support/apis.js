// A request in each API that the proxy meters, and a provider that speaks them all.
import { anthropicMessages } from '../../support/formats/anthropic-messages.js'
import { chatCompletions } from '../../support/formats/chat-completions.js'
import { embeddings } from '../../support/formats/embeddings.js'
import { gemini } from '../../support/formats/gemini.js'
import { responses } from '../../support/formats/responses.js'

export const FORMATS = [chatCompletions, responses, embeddings, anthropicMessages, gemini]

/** `turns` is one text, or those of user and model in turn. */
const messagesOf = (turns) =>
  [turns].flat().map((content, index) => ({ role: index % 2 ? 'assistant' : 'user', content }))

export const chat = (turns = 'hi', fields = {}) => ({
  path: '/v1/chat/completions',
  body: {
    model: 'm',
    messages: messagesOf(turns),
    ...fields.stream && { stream_options: { include_usage: true } },
    ...fields,
  },
})

export const response = (turns = 'hi', fields = {}) =>
  ({ path: '/v1/responses', body: { model: 'm', input: messagesOf(turns), ...fields } })

export const embedding = (input = 'hi') => ({ path: '/v1/embeddings', body: { model: 'm', input } })

export const message = (turns = 'hi', fields = {}) => ({
  path: '/v1/messages',
  body: { model: 'm', max_tokens: 100, messages: messagesOf(turns), ...fields },
})

export const generate = (turns = 'hi', { stream, array, ...fields } = {}) => ({
  path: stream
    ? `/v1beta/models/m:streamGenerateContent${array ? '' : '?alt=sse'}`
    : '/v1beta/models/m:generateContent',
  body: {
    contents: [turns].flat().map((text, index) =>
      ({ role: index % 2 ? 'model' : 'user', parts: [text].flat().map(partOf) })),
    ...fields,
  },
})

const partOf = (part) => typeof part === 'string' ? { text: part } : part

export const GENERATING = { chat, responses: response, anthropic: message, gemini: generate }

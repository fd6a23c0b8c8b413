// OpenAI embeddings, as a wire format for ../provider.js.
import { chatCompletions } from './chat-completions.js'

export const VECTOR = [0.5, -0.25]

export const embeddings = {
  matches: (path) => path.endsWith('/embeddings'),
  read: (body) => ({ stream: false, model: body.model }),
  error: chatCompletions.error,

  reply: (request, { inputTokens }) => ({
    object: 'list',
    data: [{ object: 'embedding', index: 0, embedding: VECTOR }],
    model: request.model,
    usage: { prompt_tokens: inputTokens, total_tokens: inputTokens },
  }),
}

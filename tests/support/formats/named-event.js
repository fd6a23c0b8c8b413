/** A server-sent event that has its type both as its name and in its data. */
export const namedEvent = (type, fields = {}) =>
  `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`

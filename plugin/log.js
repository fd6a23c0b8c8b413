// Only stderr shows in every profile, and stdout may carry the answer or protocol frames.

/** @param {string} line */
export function log(line) {
  console.error(`[agent-rate-limit] ${line}`)
}

// Tells the core which API key a request goes under. The core keeps only a one-way fingerprint.

const MOST_NAMES = 256

/** Whether the core has use for a header of each name. @type {Map<unknown, boolean>} */
const isUsed = new Map()

/**
 * The headers that may hold the key, as lines. Passing all of them would cost more.
 * @param {import('./core.js').Core} core
 * @param {unknown[]} headers Names and values in turn.
 */
export function keyLines(core, headers) {
  let lines = ''
  for (let at = 0; at < headers.length; at += 2) {
    const name = headers[at]
    let used = isUsed.get(name)
    if (used === undefined) {
      used = core.api.arl_credential_uses_header(core.put(0, String(name))) !== 0
      if (isUsed.size < MOST_NAMES) isUsed.set(name, used)
    }
    if (used) lines += `${name}:${headers[at + 1]}\n`
  }
  return lines
}

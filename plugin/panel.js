// The host half of the web UI: it hands the core's snapshot to plugin/client.js.

const CHANNEL = '/agent-rate-limit'

/** @param {string} message */
function badRequest(message) {
  return { ok: false, error: { code: 'bad-request', message, details: { issues: [] } } }
}

/**
 * @param {import('./engine.js').Engine} engine
 * @param {string} endpoint
 * @param {unknown} payload
 */
async function answer(engine, endpoint, payload) {
  if (endpoint !== 'snapshot') return badRequest('the only endpoint is "snapshot"')
  if (typeof payload !== 'object' || payload === null || Array.isArray(payload)) {
    return badRequest('the payload must be an object')
  }
  const { sessionId } = /** @type {{ sessionId?: unknown }} */ (payload)
  if (sessionId !== undefined && typeof sessionId !== 'string') {
    return badRequest('sessionId must be a string')
  }
  return { ok: true, value: JSON.parse(await engine.snapshot(sessionId)) }
}

/**
 * Serves the panel in profiles that have a web UI, and does nothing in the others.
 * @param {any} ctx The plugin's Cordis context.
 * @param {import('./engine.js').Engine} engine
 */
export function servePanel(ctx, engine) {
  ctx.inject(['connection', 'webServer'], (/** @type {any} */ web) => {
    // From DSH 0.1.5 on, `handle` throws unless its caller's context itself holds the web server.
    web.extend({ webServer: web.webServer }).connection.rpc.handle(
      CHANNEL,
      (/** @type {string} */ endpoint, /** @type {unknown} */ payload) =>
        answer(engine, endpoint, payload),
      { authority: 'trusted-host' },
    )
    web.effect(() => {
      engine.showWaits(true)
      return () => engine.showWaits(false)
    })
  })
}

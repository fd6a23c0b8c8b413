// Real DSH with the plugin, against a mock provider; both end with the test.
import assert from 'node:assert/strict'
import { createDsh } from '../support/dsh.js'
import { ANSWER, startProvider } from '../support/provider.js'

export const LOADED = '[agent-rate-limit] Plugin loaded. TPM: 1200000, RPM: 15000, factor: 0.8, '
  + 'window: 60000ms, retryOn429: true\n'

/** With `config: null` the plugin is not installed. */
export async function setup(t, { mock, config = {}, ...options } = {}) {
  const provider = await startProvider(mock)
  t.after(provider.close)
  const dsh = await createDsh({ provider, lean: true, ...options })
  t.after(dsh.close)
  if (config) {
    await dsh.linkPlugin()
    await dsh.configure(config)
  }
  // The call that titles the session is the one with no tools.
  const agentCalls = () => provider.requests.filter(({ hasTools }) => hasTools)
  return { provider, dsh, agentCalls }
}

/** A script for the mock: the agent's first `count` calls get `plan`. */
export const firstCalls = (count, plan) => (request) => request.hasTools && count-- > 0 && plan

export function assertAnswered({ code, stdout, stderr }) {
  assert.equal(code, 0, stderr)
  assert.equal(stdout, `${ANSWER}\n`)
}

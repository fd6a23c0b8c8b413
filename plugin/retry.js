// The `agent/request-error` hook: asks the core, and sleeps through the back-off that it gives.
import { numberOf } from './core.js'

/** @typedef {import('./driver.js').Driver} Driver */
/** @typedef {import('./types.js').RequestError} RequestError */
/** @typedef {import('./types.js').RetryAction} RetryAction */

// arl_host_policy, and what the export arl_retry_decide gives in place of a delay.
const [MAY_RETRY, WOULD_NOT_RETRY, ALWAYS_RETRIES] = [0, 1, 2]
const [PASS, GIVE_UP] = [-1, -2]

/** @param {RequestError} error */
function hostPolicyFor({ retryPolicy, failure }) {
  if (retryPolicy?.mode === 'always') return ALWAYS_RETRIES
  const isListed = retryPolicy?.retryableCodes?.includes(failure?.code) ?? true
  return isListed ? MAY_RETRY : WOULD_NOT_RETRY
}

/** @param {RequestError} error */
function callerOf({ agent }) {
  return agent?.session?.id ?? agent?.id
}

/**
 * @param {Driver} driver
 * @param {RequestError} error
 */
function decide({ core, limiter }, error) {
  return core.api.arl_retry_decide(
    limiter, core.put(0, callerOf(error)), core.put(1, error.provider), numberOf(error.turn),
    numberOf(error.step), core.putFailure(error.failure), hostPolicyFor(error),
    numberOf(error.retryPolicy?.maxRetries), Date.now())
}

/**
 * @param {Driver} driver
 * @param {number} delay
 * @param {AbortSignal | undefined} signal
 * @returns {Promise<void>}
 */
function sleep({ sleepers }, delay, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer)
      sleepers.delete(wake)
      signal?.removeEventListener('abort', wake)
      resolve()
    }
    const timer = setTimeout(wake, delay)
    sleepers.add(wake)
    signal?.addEventListener('abort', wake)
  })
}

/**
 * @param {Driver} driver
 * @param {RequestError} error
 * @param {() => Promise<RetryAction>} next The host's own retries.
 * @returns {Promise<RetryAction>}
 */
export async function retryRateLimit(driver, error, next) {
  const delay = driver.guard(() => decide(driver, error)) ?? PASS
  driver.pump()
  if (delay === PASS) return next()
  // Going on to `next` would start the host's budget on top of ours.
  if (delay === GIVE_UP) return undefined
  if (!error.signal?.aborted) await sleep(driver, delay, error.signal)
  if (!error.signal?.aborted) return { kind: 'retry' }
  const { core, limiter } = driver
  driver.guard(() => core.api.arl_retry_cancel(limiter, core.put(0, callerOf(error))))
  return undefined
}

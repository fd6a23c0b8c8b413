/** @import { Poller, Reading, Snapshot, Watcher } from './types.js' */

const BUSY_POLL_MS = 700
const IDLE_POLL_MS = 5000
const LONGEST_BACKOFF_MS = 30_000
// Saving the config takes the host half away for a moment, which should not blank the panel.
const FAILURES_TOLERATED = 2

/**
 * @param {Watcher[]} watchers
 * @param {Reading | null} reading
 * @param {number} failures In a row.
 */
function pollDelayMs(watchers, reading, failures) {
  if (failures > 0) return Math.min(BUSY_POLL_MS * 2 ** (failures - 1), LONGEST_BACKOFF_MS)
  const busy =
    watchers.some((watcher) => watcher.eager) ||
    reading?.snapshot.waits.length ||
    reading?.snapshot.pools.some((pool) => pool.inFlight > 0)
  return busy ? BUSY_POLL_MS : IDLE_POLL_MS
}

/**
 * One request at a time for all components, and none while the tab is hidden or nothing watches.
 * @param {(sessionId: string | undefined) => Promise<Snapshot>} fetchSnapshot
 * @returns {Poller}
 */
export function createPoller(fetchSnapshot) {
  /** @type {Watcher[]} */
  let watchers = []
  /** @type {Reading | null} */
  let reading = null
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer
  let failures = 0
  let fetching = false
  let outdated = false

  /** @param {number} delayMs */
  function schedule(delayMs) {
    clearTimeout(timer)
    if (watchers.length > 0 && !document.hidden) timer = setTimeout(poll, delayMs)
  }

  function refresh() {
    if (fetching) outdated = true
    else schedule(0)
  }

  async function poll() {
    fetching = true
    outdated = false
    try {
      const snapshot = await fetchSnapshot(watchers.at(-1)?.sessionId)
      reading = { snapshot, receivedAtMs: performance.now() }
      failures = 0
    } catch {
      failures += 1
      if (failures > FAILURES_TOLERATED) reading = null
    }
    fetching = false
    schedule(outdated ? 0 : pollDelayMs(watchers, reading, failures))
    for (const watcher of watchers) watcher.show(reading)
  }

  return {
    watch(watcher) {
      watchers = [...watchers, watcher]
      document.addEventListener('visibilitychange', refresh)
      watcher.show(reading)
      refresh()
      return () => {
        watchers = watchers.filter((other) => other !== watcher)
        if (watchers.length > 0) return
        document.removeEventListener('visibilitychange', refresh)
        clearTimeout(timer)
      }
    },
  }
}

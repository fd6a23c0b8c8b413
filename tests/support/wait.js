// Waits on the real clock for a condition, where a fixed sleep would be flaky on a busy machine.
//
//   const line = await until(() => log.find(isWarning), 'a warning')
import { setTimeout as sleep } from 'node:timers/promises'

export async function until(condition, what = String(condition), timeoutMs = 60_000) {
  const deadline = performance.now() + timeoutMs
  for (;;) {
    const value = await condition()
    if (value) return value
    if (performance.now() > deadline) throw new Error(`Timed out waiting for ${what}`)
    await sleep(20)
  }
}

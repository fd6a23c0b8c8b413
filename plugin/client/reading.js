/** @import { Reading, SlotProps, Snapshot } from './types.js' */
import { useEffect, useState } from 'react'

/**
 * The latest reading, or null while the host half is off. A turn that starts or stops gets a new
 * one at once.
 * @param {SlotProps} props
 * @param {boolean} [panelOpen]
 */
export function useReading({ poller, sessionId, useSession }, panelOpen = false) {
  const [reading, show] = useState(/** @type {Reading | null} */ (null))
  const eager = useSession((session) => session.running) || panelOpen
  useEffect(() => poller.watch({ sessionId, eager, show }), [poller, sessionId, eager])
  return reading
}

/**
 * The wait of the conversation's own request, else of its title or summary.
 * @param {Snapshot | undefined} snapshot
 * @param {string | undefined} sessionId
 */
export function conversationWait(snapshot, sessionId) {
  const waits = snapshot?.waits.filter((wait) => wait.caller === sessionId)
  return waits?.find((wait) => !wait.sideCall) ?? waits?.at(0)
}

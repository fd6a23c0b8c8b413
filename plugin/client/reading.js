/** @import { Reading, SlotProps, Snapshot } from './types.js' */
import { useEffect, useState } from 'react'

/**
 * The latest reading, or null while the host half is off. A turn that starts or stops gets a new
 * one at once.
 * @param {SlotProps} props
 * @param {boolean} [panelOpen]
 */
export function useReading({ poller, sessionId, session }, panelOpen = false) {
  const [reading, show] = useState(/** @type {Reading | null} */ (null))
  const eager = panelOpen || session?.running === true
  useEffect(() => poller.watch({ sessionId, eager, show }), [poller, sessionId, eager])
  return reading
}

/**
 * @param {Snapshot | undefined} snapshot
 * @param {string | undefined} sessionId
 */
export function conversationWait(snapshot, sessionId) {
  return snapshot?.waits.find((wait) => wait.caller === sessionId)
}

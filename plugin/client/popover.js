/** @import { ReactNode, RefObject } from 'react' */
import { createElement as h, useEffect, useRef } from 'react'

const ANCHOR_GAP = 8
const EDGE_MARGIN = 12

/**
 * Puts the panel on the roomier side of its anchor. Its own size is left to the style sheet, so
 * content that grows needs no new measurement.
 * @param {HTMLElement} panel
 * @param {HTMLElement} anchor
 */
function placePanel(panel, anchor) {
  const { top, bottom, right } = anchor.getBoundingClientRect()
  const { clientWidth, clientHeight } = document.documentElement
  const above = top >= clientHeight - bottom
  const offset = (above ? clientHeight - top : bottom) + ANCHOR_GAP
  const furthestLeft = `100vw - var(--arl-panel-width) - ${EDGE_MARGIN}px`
  Object.assign(panel.style, {
    top: above ? 'auto' : `${offset}px`,
    bottom: above ? `${offset}px` : 'auto',
    right: `clamp(${EDGE_MARGIN}px, ${clientWidth - right}px, ${furthestLeft})`,
    maxHeight: `${clientHeight - offset - EDGE_MARGIN}px`,
  })
}

/**
 * A native popover: the browser closes it on Escape or a click outside, gives the focus back, and
 * draws it above whatever would clip it.
 * @param {object} props
 * @param {string} props.id
 * @param {string} props.label
 * @param {RefObject<HTMLElement | null>} props.anchor
 * @param {(open: boolean) => void} props.onToggle
 * @param {ReactNode} [props.children]
 */
export function Popover({ id, label, anchor, onToggle, children }) {
  const ref = useRef(/** @type {HTMLElement | null} */ (null))
  const place = () => ref.current && anchor.current && placePanel(ref.current, anchor.current)

  // The composer moves when the wait line comes and goes, which is also when this renders.
  useEffect(() => {
    if (!children) return undefined
    place()
    addEventListener('resize', place)
    return () => removeEventListener('resize', place)
  })

  useEffect(() => {
    const panel = /** @type {HTMLElement} */ (ref.current)
    panel.onbeforetoggle = (event) => {
      place()
      onToggle(event.newState === 'open')
    }
    panel.ontoggle = (event) => event.newState === 'open' && panel.focus()
    return () => onToggle(false)
  }, [onToggle])

  const attributes = { role: 'dialog', 'aria-label': label, popover: 'auto', tabIndex: -1 }
  return h('div', { ref, id, className: 'arl-panel', ...attributes }, children)
}

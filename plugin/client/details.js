/** @import { Pool, Snapshot, Translate } from './types.js' */
import { createElement as h, Fragment, useState } from 'react'
import { PoolSection } from './pool.js'

const POOLS_PER_PAGE = 8

/** @param {{ t: Translate, advice: NonNullable<Snapshot['advice']> }} props */
function Advice({ t, advice }) {
  const [copied, setCopied] = useState('')
  // A refusal leaves the label as it was, and the text can still be selected.
  const copy = () =>
    navigator.clipboard.writeText(advice.yaml).then(
      () => setCopied(advice.yaml),
      () => {},
    )
  const copyLabel = t(copied === advice.yaml ? 'advice.copied' : 'advice.copy')
  return h(
    'div',
    { className: 'arl-callout', role: 'note' },
    h('strong', null, t('advice.title', { pool: advice.pool })),
    h('p', null, t('advice.body', { key: advice.key })),
    h(
      'div',
      { className: 'arl-code' },
      h('pre', null, advice.yaml),
      // Browsers offer no clipboard to a page served over plain HTTP from another machine.
      isSecureContext &&
      h('button', { type: 'button', className: 'arl-button', onClick: copy }, copyLabel),
    ),
  )
}

/** @param {{ t: Translate, store: Snapshot['store'] }} props */
function StoreProblem({ t, store }) {
  return h(
    'div',
    { className: 'arl-callout', role: 'note' },
    h('strong', null, t('store.down')),
    h('p', null, `${store.name}: ${store.problem}`),
  )
}

/** @param {{ t: Translate, pools: Pool[] }} props */
function PoolList({ t, pools }) {
  const [shown, setShown] = useState(POOLS_PER_PAGE)
  if (pools.length === 0) return h('p', { className: 'arl-pool arl-note' }, t('pools.none'))
  const onClick = () => setShown(shown + POOLS_PER_PAGE)
  const more = t('pools.more', { count: pools.length - shown })
  return h(
    Fragment,
    null,
    pools.slice(0, shown).map((pool) => h(PoolSection, { key: pool.name, t, pool })),
    pools.length > shown &&
    h('button', { type: 'button', className: 'arl-button arl-more', onClick }, more),
  )
}

/**
 * What the panel holds.
 * @param {{ t: Translate, snapshot: Snapshot, pools: Pool[] }} props
 */
export function Details({ t, snapshot: { store, advice }, pools }) {
  const count = store.processes
  const sharing = count > 1 ? t('store.shared', { count }) : t('store.alone')
  return h(
    Fragment,
    null,
    h(
      'div',
      { className: 'arl-row' },
      h('h2', null, t('title')),
      h('span', { className: 'arl-note', title: store.name }, sharing),
    ),
    !store.healthy && h(StoreProblem, { t, store }),
    advice && h(Advice, { t, advice }),
    h(PoolList, { t, pools }),
  )
}

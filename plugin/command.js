// `/agent-rate-limit` for a conversation in a browser, which folds the output into its first line
// and has a language. The core's report keeps its labels, and the pools move up in front of them.
import { describeBudget, describeDays } from './client/budgets.js'
import {
  conversationWait, describeAlerts, describeLimit, describeProblem, describeSharing, describeTime,
  describeTotals, describeUse, rankPools,
} from './client/phrases.js'
import { translatorFor } from './client/strings/index.js'
import { translateReport } from './client/strings/report.js'

/** @typedef {import('./client/types.js').Translate} Translate */
/** @typedef {import('./client/types.js').Snapshot} Snapshot */

const SESSIONS_KEPT = 64

/** The language in which a browser shows each conversation. */
export class Viewers {
  /** @type {Map<string, string>} */
  #languages = new Map()

  /**
   * @param {string} sessionId
   * @param {string} language
   */
  note(sessionId, language) {
    const languages = this.#languages
    languages.delete(sessionId)
    if (language) languages.set(sessionId, language)
    if (languages.size > SESSIONS_KEPT) languages.delete([...languages.keys()][0])
  }

  /** @param {string | undefined} sessionId */
  languageOf(sessionId) {
    return this.#languages.get(sessionId ?? '') ?? [...this.#languages.values()].at(-1)
  }
}

/**
 * @param {Translate} t
 * @param {import('./client/types.js').Pool} pool
 */
function poolLines(t, pool) {
  const limits = pool.limits.flatMap((limit) => {
    const { remarks, ...parts } = describeLimit(t, pool, limit)
    return [t('command.limit', parts), ...remarks.map((remark) => `  ${remark}`)]
  })
  for (const { remark, ...parts } of pool.budgets.map((budget) => describeBudget(t, budget))) {
    limits.push(t('command.limit', parts), `  ${remark}`)
  }
  const notes = [...describeAlerts(t, pool), describeDays(t, pool), describeTotals(t, pool)]
  const [inFlight, waiting] = [pool.inFlight, pool.waiting].map((count) => ({ count }))
  return [
    `${pool.name} · ${t('pool.inFlight', inFlight)} · ${t('pool.waiting', waiting)}`,
    ...[...limits, ...notes].map((line) => `  ${line}`),
  ]
}

/**
 * @param {Translate} t
 * @param {Snapshot['fileProblems']} fileProblems
 */
function problemLines(t, fileProblems) {
  return fileProblems.map((problem) => describeProblem(t, problem).join(' '))
}

/**
 * @param {Translate} t
 * @param {string} report
 * @param {Snapshot} snapshot
 * @param {string | undefined} sessionId
 */
function forBrowser(t, report, snapshot, sessionId) {
  const [status, ...labels] = translateReport(t, report.split('\nStore:')[0]).split('\n')
  const { store, fileProblems, waits } = snapshot
  const pools = rankPools(snapshot, sessionId)
  const wait = conversationWait(snapshot, sessionId) ?? waits.at(0)
  const headline = [
    status,
    fileProblems[0] && describeProblem(t, fileProblems[0])[0],
    describeUse(t, pools[0]),
    wait && describeTime(t, wait, 0),
  ]
  const sharing = store.healthy ? describeSharing(t, store) : `${t('store.down')}: ${store.problem}`
  return [
    headline.filter(Boolean).join(' · '),
    ...problemLines(t, fileProblems),
    ...pools.flatMap((pool) => poolLines(t, pool)),
    ...labels,
    t('command.store', { name: store.name, sharing }),
  ].join('\n')
}

/**
 * @param {import('./engine.js').Engine} engine
 * @param {{ rawInput?: string, agent?: { id?: string } }} call
 */
export async function runCommand(engine, { rawInput = '', agent }) {
  const { kind, text } = await engine.command(rawInput)
  if (text.startsWith('{')) return { kind, text }
  const language = engine.viewers.languageOf(agent?.id)
  const t = translatorFor(language)
  if (!text.startsWith('Status:')) return { kind, text: translateReport(t, text) }
  const id = agent?.id
  if (language) return { kind, text: forBrowser(t, text, await engine.snapshot(id), id) }
  return { kind, text: [text, ...problemLines(t, await engine.settings.problems())].join('\n') }
}

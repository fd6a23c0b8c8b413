// The error of the limiter's input estimate against the DeepSeek V3 tokenizer, on texts that it
// was not fitted to, and the speed of weighing.
import { Core } from '../plugin/core.js'
import { seeded, sources } from './estimate/corpus.js'
import { measure } from './estimate/measure.js'

const SIZE = { conversations: 40, requests: 8 }

/** The best of many runs, without the cost of encoding the string. */
function microsecondsPerKilobyte(source) {
  const core = new Core()
  const text = core.put(0, source(seeded('speed'), 20000))
  const times = Array.from({ length: 2000 }, () => {
    const start = performance.now()
    core.api.arl_weigh_text(text, core.length)
    return performance.now() - start
  })
  return 1000 * Math.min(...times) / (core.length / 1024)
}

const percent = (share) => `${(100 * share).toFixed(1)}%`
const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`)

console.log(`${SIZE.conversations} conversations of ${SIZE.requests} requests for each kind\n`)
const heads = ['text', 'first: median', 'p90', 'lowest', 'later: median', 'p90', 'µs per KB']
printRow(...heads)
printRow(...heads.map(() => '---'))
for (const [kind, source] of Object.entries(sources('judge'))) {
  const { first, later } = measure(kind, source, SIZE)
  const errors = [first.median, first.p90, first.lowest, later.median, later.p90]
  printRow(kind, ...errors.map(percent), microsecondsPerKilobyte(source).toFixed(2))
}

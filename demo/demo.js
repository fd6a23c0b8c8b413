// Runs the same real DSH turns against a small quota, without the plugin and then with it.
// Usage: node demo/demo.js [--window-ms 20000]
import { parseArgs } from 'node:util'
import { createDsh } from '../tests/support/dsh.js'
import { startProvider } from '../tests/support/provider.js'

const AGENTS = 4
const CALLS_PER_TURN = 3
const TOKENS_PER_WINDOW = 50_000

const { values } = parseArgs({ options: { 'window-ms': { type: 'string', default: '20000' } } })
const windowMs = Number(values['window-ms'])

async function runAgents({ withPlugin }) {
  const provider = await startProvider({
    windowMs, tpm: TOKENS_PER_WINDOW, steps: CALLS_PER_TURN - 1, firstByteMs: 200,
  })
  const dsh = await createDsh({ provider })
  try {
    if (withPlugin) {
      await dsh.linkPlugin()
      await dsh.configure({ tpmLimit: TOKENS_PER_WINDOW, windowMs })
    }
    const startedAt = performance.now()
    const elapsed = () => `${((performance.now() - startedAt) / 1000).toFixed(1)} s`
    const turns = await Promise.all(Array.from({ length: AGENTS }, async (_, index) => {
      const { code, stderr } = await dsh.turnInOwnHome('Plan the work, then do it.')
      const outcome = code === 0 ? 'finished' : `failed: ${stderr.trim().split('\n').at(-1)}`
      console.log(`  ${elapsed().padStart(7)}  agent ${index + 1} ${outcome}`)
      return code
    }))
    return {
      refusals: provider.refusals().length,
      failures: turns.filter((code) => code !== 0).length,
      time: elapsed(),
    }
  } finally {
    await dsh.close()
    await provider.close()
  }
}

const row = (label, ...cells) =>
  label.padEnd(20) + cells.map((cell) => String(cell).padStart(14)).join('')

console.log(`${AGENTS} DSH processes each run one turn of ${CALLS_PER_TURN} model calls.`)
console.log(`The mock provider allows ${TOKENS_PER_WINDOW.toLocaleString('en-US')} tokens `
  + `in any ${windowMs / 1000} s. The plugin is told that limit.`)

const table = [row('', '429s', 'Failed turns', 'Time')]
for (const [label, withPlugin] of [['Without the plugin', false], ['With the plugin', true]]) {
  console.log(`\n${label}`)
  const { refusals, failures, time } = await runAgents({ withPlugin })
  table.push(row(label, refusals, `${failures} of ${AGENTS}`, time))
}
console.log(`\n${table.join('\n')}`)

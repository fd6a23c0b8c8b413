// The plugin's stores, driven by lines of text, as store_probe.c drives the native ones.
// Usage: store-probe.js file|valkey ADDRESS
// In: "TRIM_BEFORE RECORD". Out: "apply POSITION AGE RECORD", "epoch", "done", "failed CAUSE".
// The store is never closed: the process must end by itself after its input and its exchanges.
import { createInterface } from 'node:readline'

const [kind, address, module = '../../../plugin/store/index.js'] = process.argv.slice(2)
const { openStore } = await import(module)
const print = (line) => process.stdout.write(`${line}\n`)
const store = openStore(kind, address, {
  apply: (record, position, ageMs) => print(`apply ${position} ${ageMs} ${record}`),
  newEpoch: () => print('epoch'),
  done: () => print('done'),
  failed: (cause) => print(`failed ${cause}`),
})
createInterface(process.stdin).on('line', (line) => {
  const [trimBefore, record] = line.split(' ')
  store.exchange({ record, trimBefore: Number(trimBefore), awaited: true })
})

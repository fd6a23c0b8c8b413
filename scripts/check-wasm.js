// Usage: node scripts/check-wasm.js FRESH COMMITTED
import { readFileSync } from 'node:fs'

const [freshPath, committedPath] = process.argv.slice(2)
const fresh = readFileSync(freshPath)
const imports = WebAssembly.Module.imports(new WebAssembly.Module(fresh))

if (imports.length > 0) {
  const names = imports.map(({ name }) => name).join(', ')
  console.error(`The core must import nothing, but imports ${names}. Does it use stdio or a clock?`)
  process.exit(1)
}
if (!fresh.equals(readFileSync(committedPath))) {
  console.error(`${committedPath} differs from a fresh build. Run "make wasm" and commit it.`)
  process.exit(1)
}
console.log(`${committedPath} equals a fresh build and has no imports (${fresh.length} bytes)`)

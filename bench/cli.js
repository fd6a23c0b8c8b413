// Times each command on a small input, a large one and one ten times larger.
// Usage: ARL_BIN=build/release/bin/agent-rate-limit node bench/cli.js
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { OVERSIZED } from '../tests/cli/oversized.js'
import { ROOT } from '../tests/support/paths.js'
import { startProvider } from '../tests/support/provider.js'

const BIN = resolve(ROOT, process.env.ARL_BIN ?? 'build/release/bin/agent-rate-limit')
const RUNS = 7
const SIZES = [
  { rules: 10, pools: 1 },
  { rules: 1000, pools: 100 },
  { rules: 10_000, pools: 1000 },
]

const dir = mkdtempSync(join(tmpdir(), 'arl-bench-cli-'))
const provider = await startProvider()
const env = { PATH: process.env.PATH, HOME: dir }
for (const name of ['OPENAI', 'ANTHROPIC', 'GOOGLE_GEMINI', 'DEEPSEEK']) {
  env[`${name}_BASE_URL`] = provider.url
}

async function medianMs(job) {
  const times = []
  for (let run = 0; run < RUNS; run++) {
    const began = performance.now()
    await job()
    times.push(performance.now() - began)
  }
  return times.sort((a, b) => a - b)[RUNS >> 1].toFixed(1)
}

async function complete(args, expected = 0) {
  const [code] = await once(spawn(BIN, args, { cwd: dir, env, stdio: 'ignore' }), 'exit')
  if (code !== expected) throw new Error(`${args.join(' ')} exited with ${code}`)
}

async function startProxy(options) {
  const child = spawn(BIN, ['proxy', '--listen', '127.0.0.1:0', '--quiet', ...options],
    { cwd: dir, env })
  const nextLine = async () => String(await once(child.stderr, 'data'))
  const [, url] = (await nextLine()).match(/Listening on (\S+)/)
  return {
    url,
    reload: () => child.kill('SIGHUP') && nextLine(),
    stop: () => child.kill('SIGTERM') && once(child, 'exit'),
  }
}

async function useEachPool(url, pools) {
  for (let pool = 0; pool < pools; pool++) {
    const body = JSON.stringify({ model: `m${pool}`, messages: [] })
    await (await fetch(`${url}/v1/chat/completions`, { method: 'POST', body })).text()
  }
}

async function measure({ rules, pools }) {
  const rule = (_, index) => `  - { model: m${index}, pool: p${index}, tpmLimit: 1M }\n`
  writeFileSync(join(dir, 'config.yml'),
    `upstream: ${provider.url}\nlimits:\n${Array.from({ length: rules }, rule).join('')}`)
  const options = ['--config', 'config.yml', '--store', `./${pools}.db`]
  const proxy = await startProxy(options)
  await useEachPool(proxy.url, pools)
  const reload = await medianMs(proxy.reload)
  await proxy.stop()
  return {
    '--version': await medianMs(() => complete(['--version'])),
    check: await medianMs(() => complete(['check', 'config.yml'])),
    status: await medianMs(() => complete(['status', ...options])),
    'status --json': await medianMs(() => complete(['status', '--json', ...options])),
    'run -- true': await medianMs(() => complete(['run', ...options, '--', 'true'])),
    'proxy: start, stop': await medianMs(async () => (await startProxy(options)).stop()),
    'proxy: reload': reload,
  }
}

const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`)

try {
  const columns = []
  for (const size of SIZES) columns.push(await measure(size))
  printRow([`ms, median of ${RUNS}`, ...SIZES.map((n) => `${n.rules} rules, ${n.pools} pools`)])
  printRow(Array(SIZES.length + 1).fill('---'))
  for (const name of Object.keys(columns[0])) printRow([name, ...columns.map((ms) => ms[name])])

  console.log('\n| Refusal by check | ms |\n| --- | --- |')
  for (const [name, [content]] of Object.entries(OVERSIZED)) {
    writeFileSync(join(dir, 'big.yml'), content)
    printRow([name, await medianMs(() => complete(['check', 'big.yml'], 1))])
  }
} finally {
  await provider.close()
  rmSync(dir, { recursive: true, force: true })
}

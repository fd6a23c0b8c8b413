// Runs the program with a scratch home and no variable of the developer's own.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ARL_BIN } from '../support/paths.js'
import { startProvider } from '../support/provider.js'
import { until } from '../support/wait.js'

export const PREFIX = '[agent-rate-limit] '

export const quote = (word) => `'${word.replaceAll('\'', '\'\\\'\'')}'`

export function createSandbox(t) {
  const dir = mkdtempSync(join(tmpdir(), 'arl-cli-'))
  const env = { PATH: process.env.PATH, HOME: dir, XDG_STATE_HOME: join(dir, 'state') }
  const children = []
  t.after(() => {
    for (const child of children) child.kill('SIGKILL')
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 })
  })

  function start(args, { program = ARL_BIN, env: more, input } = {}) {
    const child = spawn(program, args, { cwd: dir, env: { ...env, ...more } })
    const run = { child, stdout: '', stderr: '' }
    children.push(child)
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => (run[name] += text))
    }
    if (input !== undefined) child.stdin.end(input)
    run.ended = once(child, 'close').then(([code, signal]) => Object.assign(run, { code, signal }))
    run.waitFor = (name, pattern) => until(() => run[name].match(pattern), `${pattern} on ${name}`)
    return run
  }

  return {
    dir,
    env,
    start,
    run: (args, options) => start(args, options).ended,
    write(name, content) {
      writeFileSync(join(dir, name), content)
      return name
    },
    /** `script` gives the command line a terminal, and merges its two outputs. */
    startOnTerminal: (args, options) => start(
      ['-qec', `exec ${[ARL_BIN, ...args].map(quote).join(' ')}`, '/dev/null'],
      { program: 'script', env: { TERM: 'xterm', ...options?.env } },
    ),
    async startProxy(args, options) {
      const run = start(['proxy', '--listen', '127.0.0.1:0', ...args], options)
      run.url = (await run.waitFor('stderr', /Listening on (\S+)\n/))[1]
      return run
    },
  }
}

export async function mockProvider(t, settings) {
  const provider = await startProvider(settings)
  t.after(provider.close)
  return provider
}

export async function chat(url, model = 'm') {
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model, messages: [{ role: 'user', content: 'hello' }] }),
  })
  return { status: response.status, body: await response.json() }
}

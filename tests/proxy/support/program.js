// Runs `agent-rate-limit proxy` on a free port, with a state folder of its own.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ARL_BIN, ROOT } from '../../support/paths.js'
import { until } from '../../support/wait.js'

export const RELEASE_BIN
  = process.env.ARL_BIN ? ARL_BIN : join(ROOT, 'build/release/bin/agent-rate-limit')

/** `config` has the keys of the YAML file. `shell` runs first, in the proxy's process. */
export async function launch(config, { binary = ARL_BIN, env = {}, shell = ':' } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'arl-proxy-'))
  const file = join(folder, 'config.yml')
  const write = (keys) =>
    writeFileSync(file, JSON.stringify({ listen: '127.0.0.1:0', store: 'memory', ...keys }))
  write(config)
  const child = spawn('sh', ['-c', `${shell}; exec "$0" proxy --config "$1"`, binary, file], {
    env: { PATH: process.env.PATH, XDG_STATE_HOME: folder, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  const exited = once(child, 'close').then(([code, signal]) => code ?? signal)
  const proxy = { folder, child, exited, log: '' }
  child.stderr.setEncoding('utf8').on('data', (text) => proxy.log += text)
  let running = true
  exited.then(() => running = false)
  await until(() => !running || /Listening on \S+\n/.test(proxy.log), 'the proxy to listen')
  if (!running) {
    rmSync(folder, { recursive: true })
    throw new Error(`The proxy exited with ${await exited}:\n${proxy.log}`)
  }
  const url = /Listening on (\S+)/.exec(proxy.log)[1]
  const reloads = () => proxy.log.match(/Reloaded|Keeping the last/g)?.length ?? 0

  return Object.assign(proxy, {
    url,
    port: Number(new URL(url).port),
    metrics: async () => (await fetch(`${url}/metrics`)).text(),

    /** The sum of a metric's samples whose labels contain `labels`. */
    async metric(name, labels = '') {
      return (await proxy.metrics()).split('\n')
        .filter((line) => line.split(/[{ ]/)[0] === `agent_rate_limit_${name}`)
        .filter((line) => line.includes(labels))
        .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0)
    },

    async reload(changes) {
      const before = reloads()
      write({ ...config, ...changes })
      child.kill('SIGHUP')
      await until(() => reloads() > before, 'a reload')
    },

    /** From /proc, so on Linux only. `field` is VmRSS or VmHWM. */
    megabytes: (field = 'VmRSS') =>
      new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${child.pid}/status`))[1] / 1024,
    descriptors: () => readdirSync(`/proc/${child.pid}/fd`).length,

    /** Drains, cuts off what is left after a moment, and gives the exit status. */
    async stop() {
      child.kill('SIGTERM')
      const impatience = setTimeout(() => child.kill('SIGINT'), 1000)
      const status = await exited
      clearTimeout(impatience)
      rmSync(folder, { recursive: true, force: true })
      return status
    },
  })
}

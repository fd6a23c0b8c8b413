// Starts worker-process.js, and calls its methods: await worker.step(), worker.snapshot(), ...
import { join } from 'node:path'
import { startProvider } from '../../support/provider.js'
import { defer, scratch, start } from './children.js'

const METHODS = ['step', 'command', 'snapshot', 'ticks', 'skew', 'stop', 'run']

let count = 0

export async function mockProvider(t, settings) {
  const provider = await startProvider(settings)
  defer(t, provider.close)
  /** The model calls that have arrived, from all or from one worker. */
  provider.calls = (worker) => provider.requests.filter(({ method, headers }) =>
    method === 'POST' && (!worker || headers['x-worker'] === worker.name))
  return provider
}

export async function startWorker(t, provider, config, { prefix = [], env } = {}) {
  const name = `worker-${++count}`
  const script = join(import.meta.dirname, 'worker-process.js')
  const settings = JSON.stringify({ name, url: provider.url, config })
  const worker = start(t, [...prefix, process.execPath, script, settings],
    { env: { XDG_STATE_HOME: scratch(t), ...env }, stdio: ['ignore', 'ignore', 'pipe', 'ipc'] })
  const answers = []
  const answer = () => new Promise((resolve) => answers.push(resolve))
  worker.child.on('message', ([id, result]) => answers[id](result))
  for (const method of METHODS) {
    worker[method] = (argument) => {
      worker.child.send([answers.length, method, argument])
      return answer()
    }
  }
  await Promise.race([answer(), worker.exited])
  if (worker.child.exitCode !== null) throw new Error(worker.stderr)

  return Object.assign(worker, {
    name,
    lines: () => worker.stderr.split('\n').filter(Boolean),
    /** The first pool's row for a measure. */
    limit: async (measure) =>
      (await worker.snapshot()).pools[0]?.limits.find((row) => row.measure === measure),
  })
}

export const startWorkers = (t, number, ...rest) =>
  Promise.all(Array.from({ length: number }, () => startWorker(t, ...rest)))

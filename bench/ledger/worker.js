// One process of bench/ledger.js: the plugin on DSH's real runtime, with an instant provider.
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { createHost, user } from '../../tests/support/host.js'

const messages = [user('hello')]
const hosts = await Promise.all(process.argv.slice(2).map((store) => createHost({
  config: { store, tpmLimit: 1e15, rpmLimit: 1e9, quiet: true }, keepSent: false,
})))

/** The loop gets a turn after each call, as it does while a real provider answers. */
async function timeCall(host) {
  const began = performance.now()
  await host.call({ messages })
  await nextTurn()
  return performance.now() - began
}

const jobs = {
  /** The mean time of a call on each store, for each of many short rounds. */
  async compare({ rounds, calls }) {
    const means = hosts.map(() => [])
    for (let round = 0; round < rounds; round++) {
      for (const [index, host] of hosts.entries()) {
        let total = 0
        for (let call = 0; call < calls; call++) total += await timeCall(host)
        means[index].push(total / calls)
      }
    }
    return means
  },

  /** The time of each call, made `gapMs` apart on average until `endAt`. */
  async load({ endAt, gapMs }) {
    const times = []
    for (;;) {
      const leftMs = Math.max(0, endAt - Date.now())
      if (gapMs) await sleep(Math.min(2 * gapMs * Math.random(), leftMs))
      if (Date.now() >= endAt) return times
      times.push(await timeCall(hosts[0]))
    }
  },

  /** The longest that the loop stands still during one call, and how long that call takes. */
  async stall() {
    const delay = monitorEventLoopDelay({ resolution: 1 })
    delay.enable()
    await sleep(20)
    const callMs = await timeCall(hosts[0])
    await sleep(20)
    return [delay.max / 1e6, callMs]
  },
}

process.on('message', async ([job, settings]) => process.send(await jobs[job](settings)))
process.send('ready')

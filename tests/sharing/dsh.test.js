// Real DSH runs, the native proxy and an SDK on one quota.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import OpenAI from 'openai'
import { ROUTES, createDsh } from '../support/dsh.js'
import { ANSWER } from '../support/provider.js'
import { until } from '../support/wait.js'
import { defer } from './support/children.js'
import { snapshotOf, startProxy } from './support/program.js'
import { KINDS, startValkey } from './support/stores.js'
import { mockProvider } from './support/worker.js'

/** The file is the default store, so it is not named. */
async function prepareDsh(t, kind, provider, config) {
  const env = kind === 'valkey' ? { AGENT_RATE_LIMIT_STORE: (await startValkey(t)).address } : {}
  const dsh = await createDsh({ provider, env, lean: true })
  defer(t, dsh.close)
  await dsh.linkPlugin()
  await dsh.configure(config)
  return dsh
}

const proxyFor = (t, { env }, provider, ...flags) =>
  startProxy(t, env, '--upstream', provider.url, '--provider', ROUTES.deepseek, ...flags)

async function sharedUse({ env }, t, measure) {
  const { pools } = await snapshotOf(t, env)
  return pools.map(({ limits }) => limits.find((row) => row.measure === measure).used)
}

const threeTurns = (dsh) => Promise.all([1, 2, 3].map(() => dsh.turnInOwnHome()))

function assertAnswered({ code, stdout, stderr }) {
  assert.deepEqual([code, stdout.trim()], [0, ANSWER], stderr)
  assert.doesNotMatch(stderr, /Warning/)
}

for (const kind of KINDS) {
  describe(kind, () => {
    test('three headless runs take turns under one small quota', async (t) => {
      const provider = await mockProvider(t, { windowMs: 1500, rpm: 2 })
      const dsh = await prepareDsh(t, kind, provider, { windowMs: 1500, rpmLimit: 2 })
      for (const run of await threeTurns(dsh)) assertAnswered(run)
      assert.ok(provider.calls().length >= 3)
      assert.equal(provider.refusals().length, 0)
    })

    test('three runs together fill a quota, and a fourth waits for their window', async (t) => {
      // Each run asks for a title and an answer. No reply comes until all three have asked.
      const [windowMs, calls, allAsked] = [600_000, 6, Promise.withResolvers()]
      const script = ({ id }) => id < calls ? allAsked.promise : allAsked.resolve()
      const provider = await mockProvider(t, { windowMs, rpm: calls, script })
      const dsh = await prepareDsh(t, kind, provider, { windowMs, rpmLimit: calls, verbose: true })
      for (const run of await threeTurns(dsh)) assertAnswered(run)
      assert.deepEqual(await sharedUse(dsh, t, 'requests'), [calls])

      const fourth = dsh.start('--profile', 'headless', 'hello')
      await until(() => /Delaying a request/.test(fourth.stderr), 'the fourth run to wait')
      assert.equal(provider.calls().length, calls)
      assert.equal(provider.refusals().length, 0)
    })

    test('DSH and an SDK behind the proxy share one quota', async (t) => {
      const provider = await mockProvider(t, { windowMs: 1000, rpm: 3, steps: 2 })
      const dsh = await prepareDsh(t, kind, provider, { windowMs: 1000, rpmLimit: 3 })
      const url = await proxyFor(t, dsh, provider, '--window-ms', '1000', '--rpm-limit', '3')
      const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'mock-key', maxRetries: 0 })
      const messages = [{ role: 'user', content: 'hi' }]
      let turn
      await Promise.all([dsh.turn().then((run) => (turn = run)), ...[1, 2].map(async () => {
        while (!turn) {
          await client.chat.completions.create({ model: 'm', messages })
        }
      })])
      assertAnswered(turn)
      assert.ok(provider.calls().filter(({ model }) => model === 'm').length >= 3)
      assert.equal(provider.refusals().length, 0)
    })

    test('DSH pointed at the proxy is counted once, and one slot is enough', async (t) => {
      const provider = await mockProvider(t, { steps: 2, concurrency: 1 })
      const dsh = await prepareDsh(t, kind, provider, { maxConcurrent: 1, windowMs: 600_000 })
      dsh.env.DEEPSEEK_BASE_URL
        = await proxyFor(t, dsh, provider, '--max-concurrent', '1', '--window-ms', '600000')
      assertAnswered(await dsh.turn())
      assert.equal(provider.refusals().length, 0)
      assert.ok(provider.calls().length >= 3)
      assert.deepEqual(await sharedUse(dsh, t, 'requests'), [provider.calls().length])
    })
  })
}

// Response headers, which the plugin overhears from an adapter's own fetch.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { STOP, createHost, text, usage } from '../support/host.js'
import { startProvider } from '../support/provider.js'

/** Each model is named after the token limit that the provider states for it. */
async function setup(t, config) {
  const provider = await startProvider({
    script: ({ model }) => ({
      headers: { 'x-ratelimit-limit-tokens': model, 'x-ratelimit-remaining-tokens': model },
    }),
  })
  t.after(provider.close)
  const ask = async (model) => {
    const body = JSON.stringify({ model, messages: [] })
    return (await fetch(`${provider.url}/chat/completions`, { method: 'POST', body })).text()
  }
  async function* adapter({ model }) {
    yield* [text(await ask(model)), usage(10, 1), STOP]
  }
  const host = await createHost({ config: { quiet: true, ...config }, adapter })
  t.after(host.close)
  const limits = async () => (await host.snapshot()).pools[0].limits
    .filter(({ measure, enforced }) => measure === 'tokens' && enforced)
    .map(({ model, limit, source }) => [model, limit, source])
  return { host, ask, limits }
}

test('each call gets its own headers, side by side and on reused sockets', async (t) => {
  const { host, ask, limits } = await setup(t)
  const rounds = [['100000', '200000'], ['300000', '400000'], ['500000', '600000']]
  for (const models of rounds) {
    await Promise.all([...models.map((model) => host.call({ model })), ask('7')])
  }
  assert.deepEqual((await limits()).filter(([model]) => model).sort(),
    rounds.flat().map((model) => [model, Number(model), 'stated']))
})

test('a stated limit replaces the default, upward too', async (t) => {
  const { host, limits } = await setup(t)
  await host.call({ model: '9000000' })
  assert.deepEqual(await limits(), [['9000000', 9_000_000, 'stated']])
})

test('a stated limit does not lift one that the user set', async (t) => {
  const { host, limits } = await setup(t, { tpmLimit: 50_000 })
  await host.call({ model: '9000000' })
  assert.deepEqual((await limits())[0], [null, 40_000, 'configured'])
})

test('adaptive: false ignores stated limits', async (t) => {
  const { host, limits } = await setup(t, { adaptive: false })
  await host.call({ model: '100000' })
  assert.deepEqual(await limits(), [[null, 960_000, 'default']])
})

test('headers are still heard after a reload', async (t) => {
  const { host, limits } = await setup(t)
  await host.reload({ quiet: true, maxRetries: 1 })
  await host.call({ model: '100000' })
  assert.deepEqual(await limits(), [['100000', 100_000, 'stated']])
})

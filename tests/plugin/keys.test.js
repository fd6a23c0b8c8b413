// Which API key a request goes under, as the plugin sees it leave and as DSH names it beforehand.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { STOP, createHost, failed, usage } from '../support/host.js'
import { startProvider } from '../support/provider.js'

const SPENT = { status: 429, code: 'rate_limit_exceeded', message: '5-hour usage limit reached' }

/** The adapter sends what `sending()` gives. The provider has no quota left for the key `old`. */
async function setup(t, sending, config) {
  const provider = await startProvider({
    script: ({ headers }) => headers.authorization === 'Bearer old' && { fail: SPENT },
  })
  t.after(provider.close)
  async function* adapter({ model }) {
    const { query = '', headers } = sending()
    const body = JSON.stringify({ model, messages: [] })
    const url = `${provider.url}/chat/completions${query}`
    const reply = await fetch(url, { method: 'POST', headers, body })
    const failure = { code: 'RATE_LIMIT', status: reply.status, message: await reply.text() }
    yield* reply.ok ? [usage(10, 1), STOP] : [failed(failure)]
  }
  const host = await createHost({ config: { quiet: true, ...config }, adapter })
  t.after(host.close)
  return { host, provider }
}

test('a key is found wherever it is sent, and two together are a third', async (t) => {
  const ways = [
    { headers: { Authorization: 'Bearer sk-one' } },
    { headers: { 'X-Api-Key': 'sk-one' } },
    { query: '?key=sk-one' },
    { headers: { 'x-api-key': 'sk-one', authorization: 'Bearer sk-two' } },
  ]
  const { host } = await setup(t, () => ways.shift())
  while (ways.length > 0) await host.call()
  const { keys } = (await host.snapshot()).pools[0]
  assert.deepEqual(keys.map(({ name, requests }) => [name, requests]), [['ac978', 3], ['08d40', 1]])
})

// Config as it arrives from DSH: values that YAML has already typed.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inspect } from 'node:util'
import { createHost } from '../support/host.js'
import { setup } from './setup.js'

const BAD_NUMBERS = [0, -1, NaN, Infinity, 'many', true]

const refused = [
  ...['windowMs', 'tpmLimit', 'rpmLimit', 'safetyFactor'].flatMap((key) => BAD_NUMBERS.map(
    (value) => [{ [key]: value }, new RegExp(`${key}.*${value}.* (number|milliseconds)`)],
  )),
  [{ tpmLimit: [1] }, /tpmLimit.*list.*number/],
  [{ tpmLimit: { max: 1 } }, /tpmLimit.*map.*number/],
  [{ tpmLimit: null }, /tpmLimit.*number/],
  [{ tpmLimit: '500.000' }, /tpmLimit.*500\.000.*ambiguous/],
  [{ tpmLimit: '1,2M' }, /tpmLimit.*1,2M/],
  [{ tpmLimit: '5\u00000000' }, /tpmLimit/],
  [{ safetyFactor: 80 }, /safetyFactor.*80.*0\.8/],
  [{ safetyFactor: 2.1 }, /safetyFactor.*2\.1/],
  [{ maxRetries: -1 }, /maxRetries.*-1/],
  [{ verbose: 'flase' }, /verbose.*flase.*true or false/],
  [{ tpmlimit: 5 }, /tpmlimit.*tpmLimit/],
  [{ 'tpm\nLimit': 5 }, /tpmLimit/],
  [{ limits: { provider: 'p' } }, /limits.*list/],
  [{ limits: ['p'] }, /limits|rule/],
  [{ limits: [{ provider: 'p', rpmLimt: 5 }] }, /rpmLimt.*rpmLimit/],
  [{ limits: [{ provider: 'p', rpmLimit: 0 }] }, /rpmLimit.*0/],
]
for (const [config, message] of refused) {
  test(`is refused in one line: ${inspect(config, { breakLength: Infinity })}`, async (t) => {
    const host = await setup(t, { config: null })
    await assert.rejects(host.enable(config), message)
    assert.equal(host.log.length, 1, host.log.join('\n'))
    assert.match(host.log[0], /^\[agent-rate-limit\] /)
    assert.match(host.log[0], message)
  })
}

const typed = [
  ...[1_200_000, '1,200,000', '1_200_000', '1.200.000', '1200000', '1.2M', '1200k']
    .map((tpmLimit) => [{ tpmLimit }, 960_000]),
  [{ tpmLimit: '500k', safetyFactor: '80%' }, 400_000],
  [{ tpmLimit: 1000, safetyFactor: 2 }, 2000],
]
for (const [config, limit] of typed) {
  test(`${inspect(config)} allows ${limit} tokens`, async (t) => {
    const host = await setup(t, { config })
    await host.step()
    assert.equal((await host.limit('tokens', 'configured')).limit, limit)
  })
}

test('a bad live edit is reported, and the last good config stays', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 1, quiet: true } })
  const steps = host.agents(2)
  await host.advance(1000)
  await assert.rejects(host.reload({ rpmLimit: -3 }), /rpmLimit/)
  assert.equal(host.log.length, 1)
  assert.match(host.log[0], /rpmLimit.*-3/)
  await host.finish(steps)
  assert.deepEqual(host.sentAt(), [0, 60_000])
})

test('a key that a reload leaves out goes back to its default', async (t) => {
  const host = await setup(t, { config: { rpmLimit: 1 } })
  await host.reload({})
  await host.finish(host.agents(2))
  assert.deepEqual(host.sentAt(), [0, 0])
})

for (const config of [undefined, null]) {
  test(`loads when the config is ${config}`, async (t) => {
    process.env.AGENT_RATE_LIMIT_STORE = 'memory'
    t.after(() => delete process.env.AGENT_RATE_LIMIT_STORE)
    t.mock.method(process.stderr, 'write', () => true)
    const host = await createHost({ config: null })
    t.after(host.close)
    await host.ctx.plugin(await import('../../plugin/index.js'), config)
    assert.match((await host.command()).text, /TPM limit: +1,200,000 \(effective: 960,000\)/)
    assert.equal((await host.snapshot()).store.kind, 'memory')
  })
}

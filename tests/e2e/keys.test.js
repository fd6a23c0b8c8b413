// A real DSH whose user takes another API key after the provider has said that a plan is spent.
import assert from 'node:assert/strict'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { until } from '../support/wait.js'
import { assertAnswered, setup } from './setup.js'

const fail = {
  status: 429, code: 'rate_limit', message: '5-hour usage limit reached. Retry in 2 hours.',
}
const mock = { script: ({ headers }) => headers.authorization === 'Bearer old' && { fail } }

describe('a spent key', { concurrency: 2 }, () => {
  test('is refused at once by the next start, and another key is not', async (t) => {
    // As read from a file with Windows line ends. DSH trims it.
    const { dsh, agentCalls } = await setup(t, {
      mock, adapter: 'pi-ai', env: { DEEPSEEK_API_KEY: 'old\r' },
    })
    assert.match((await dsh.turn()).stderr, /5-hour usage limit reached/)
    assert.match((await dsh.turn()).stderr, /did not send this request/)
    dsh.env.DEEPSEEK_API_KEY = 'new'
    assertAnswered(await dsh.turn())
    assert.deepEqual(agentCalls().map(({ status }) => status), [429, 200])
  })

  test('holds a waiting step only until another key is saved', async (t) => {
    const { dsh, agentCalls } = await setup(t, {
      mock, config: { maxWaitMs: '5h' }, env: { DEEPSEEK_API_KEY: undefined },
    })
    const file = join(dsh.env.DSH_HOME, '.credentials.yaml')
    const save = (key) => writeFile(file, `DEEPSEEK_API_KEY: ${key}\n`, { mode: 0o600 })
    await save('old')
    const run = dsh.start('--profile', 'headless', 'hello')
    await until(() => run.stderr.includes('Requests wait, because the provider'))
    await save('new')
    assertAnswered(await run.exited)
    assert.equal(agentCalls().at(-1).headers.authorization, 'Bearer new')
  })
})

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { OVERSIZED } from './oversized.js'
import { createSandbox } from './support.js'

for (const [name, [content, message]] of Object.entries(OVERSIZED)) {
  test(`a config is refused past the limit: ${name}`, async (t) => {
    const box = createSandbox(t)
    const { code, stderr } = await box.run(['check', box.write('big.yml', content)])
    assert.match(stderr, message)
    assert.deepEqual([code, stderr.split('\n').length], [1, 2])
  })
}

test('a file with no end is refused', async (t) => {
  const { code, stderr } = await createSandbox(t).run(['check', '/dev/zero'])
  assert.match(stderr, /larger than 4 MiB/)
  assert.equal(code, 1)
})

test('a config at the limits on size and rules is read', async (t) => {
  const box = createSandbox(t)
  const rule = (_, i) => `- { provider: p${i}, model: m, pool: q${i}, tpmLimit: 1M, rpmLimit: 9 }\n`
  const content = `limits:\n${Array.from({ length: 20_000 }, rule).join('')}`
  const { stdout } = await box.run(['check', box.write('big.yml', content.padEnd(4 << 20, '#'))])
  assert.match(stdout, /OK.*rules: 20000,/)
})

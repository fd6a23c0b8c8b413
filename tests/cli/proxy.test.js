// The command's life cycle. What the proxy does with requests is in tests/proxy.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { ARL_BIN } from '../support/paths.js'
import { until } from '../support/wait.js'
import { PREFIX, chat, createSandbox, mockProvider } from './support.js'

async function reload(proxy) {
  proxy.stderr = ''
  proxy.child.kill('SIGHUP')
  return (await proxy.waitFor('stderr', /.*\n/))[0]
}

async function holdOneRequest(t) {
  const { promise, resolve: release } = Promise.withResolvers()
  const provider = await mockProvider(t, { script: () => promise })
  const proxy = await createSandbox(t).startProxy(['--upstream', provider.url])
  const reply = chat(proxy.url).catch(() => 'cut off')
  await until(() => provider.requests.length === 1)
  return { proxy, reply, release }
}

test('--quiet still prints a port that was left to chance, and nothing else', async (t) => {
  const provider = await mockProvider(t)
  const proxy = await createSandbox(t).startProxy(['--upstream', provider.url, '--quiet'])
  assert.equal((await chat(proxy.url)).status, 200)
  assert.deepEqual([proxy.stdout, proxy.stderr], ['', `${PREFIX}Listening on ${proxy.url}\n`])
})

test('an address in use is a failure', async (t) => {
  const { url } = await mockProvider(t)
  const { host } = new URL((await mockProvider(t)).url)
  const { code, stderr } = await createSandbox(t)
    .run(['proxy', '--upstream', url, '--listen', host])
  assert.equal(code, 1)
  assert.match(stderr, /in use/)
})

test('SIGHUP frees a waiter by a higher limit, and a bad edit changes nothing', async (t) => {
  const box = createSandbox(t)
  const [first, second] = [await mockProvider(t), await mockProvider(t)]
  const config = ({ url }, rpm) => box.write('c.yml', `upstream: ${url}\nrpmLimit: ${rpm}\n`)
  const proxy = await box.startProxy(['--config', config(first, 1), '--window-ms', '1h'])
  await chat(proxy.url)
  const waiter = chat(proxy.url)
  await until(async () => (await box.run(['status'])).stdout.includes(' 1 waiting'))

  config(second, 100)
  assert.match(await reload(proxy), /Reloaded\..*RPM: 100,.*window: 3600000ms/)
  assert.equal((await waiter).status, 200)

  config(first, 'lots')
  assert.match(await reload(proxy), /Keeping the last good config: c\.yml:2: rpmLimit is "lots"/)
  box.write('c.yml', '')
  assert.match(await reload(proxy), /Keeping the last good config: no upstream/)
  assert.equal((await chat(proxy.url)).status, 200)
  assert.deepEqual([first.requests.length, second.requests.length], [2, 1])
})

test('SIGHUP moves to another store', async (t) => {
  const box = createSandbox(t)
  const { url } = await mockProvider(t)
  const config = (store) => box.write('c.yml', `upstream: ${url}\nprovider: p\nstore: ${store}\n`)
  const proxy = await box.startProxy(['--config', config('./a.db')])
  for (const store of ['./b.db', 'memory', './c.db']) {
    await chat(proxy.url)
    config(store)
    assert.ok((await reload(proxy)).endsWith(`store: ${store}\n`))
  }
  await chat(proxy.url, 'last')
  proxy.child.kill('SIGTERM')
  assert.equal((await proxy.ended).code, 0)
  const modelsIn = async (store) => {
    const { pools } = JSON.parse((await box.run(['status', '--json', '--store', store])).stdout)
    return pools[0].models.map(({ name }) => name)
  }
  assert.deepEqual(await modelsIn('./a.db'), ['m'])
  assert.ok((await modelsIn('./c.db')).includes('last'))
})

test('SIGHUP does not take a spent pipe for an empty config', async (t) => {
  const { url } = await mockProvider(t)
  const line = 'exec "$0" proxy --listen 127.0.0.1:0 --upstream "$1" --config <(echo rpmLimit: 3)'
  const proxy = createSandbox(t)
    .start(['--norc', '-c', line, ARL_BIN, url], { program: 'bash' })
  await proxy.waitFor('stderr', /RPM: 3,[^]*Listening.*\n/)
  assert.match(await reload(proxy), /Keeping the last good config: .*not a regular file/)
})

for (const signal of ['SIGTERM', 'SIGINT']) {
  test(`${signal} lets a request finish`, async (t) => {
    const { proxy, reply, release } = await holdOneRequest(t)
    proxy.child.kill(signal)
    await proxy.waitFor('stderr', /Finishing/)
    await assert.rejects(chat(proxy.url))
    release()
    assert.equal((await reply).status, 200)
    assert.equal((await proxy.ended).code, 0)
  })
}

test('a second signal cuts a request off', async (t) => {
  const { proxy, reply } = await holdOneRequest(t)
  proxy.child.kill('SIGTERM')
  await proxy.waitFor('stderr', /Finishing/)
  proxy.child.kill('SIGINT')
  assert.deepEqual([(await proxy.ended).code, await reply], [130, 'cut off'])
})

// Whatever befalls the store, requests go on, one warning says why, and sharing resumes by itself.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { test } from 'node:test'
import { until } from '../support/wait.js'
import { UNPRIVILEGED } from './support/children.js'
import {
  KINDS, STREAM, holdDatabase, ledgerPath, startRelay, startValkey,
} from './support/stores.js'
import { mockProvider, startWorker, startWorkers } from './support/worker.js'

const ACCOUNT = ['--user', 'agents', 'on', '>sesame', '~*', '+@all']

const limitFileSize = (workers, bytes) => workers.forEach(
  ({ child }) => execFileSync('prlimit', [`--pid=${child.pid}`, `--fsize=${bytes}:`]))

// Each `begin` returns what ends the outage, if anything must.
const OUTAGES = {
  'a stopped process holds the database': {
    cause: /database is locked|timed out/,
    begin: async ({ t, path }) => (await holdDatabase(t, path)).kill,
    isSilent: true,
  },
  'the disk takes no more': {
    cause: /disk/,
    begin({ workers }) {
      limitFileSize(workers, 1)
      return () => limitFileSize(workers, 'unlimited')
    },
  },
  'the file is deleted': { cause: /deleted/, begin: ({ path }) => fs.rmSync(path) },
  'the file is corrupted': {
    cause: /corrupt|deleted or replaced/,
    async begin({ t, path }) {
      await (await holdDatabase(t, path,
        'INSERT INTO records (record) VALUES (\'\'); PRAGMA wal_checkpoint(TRUNCATE)')).kill()
      fs.writeFileSync(path, fs.readFileSync(path).fill(0xa5, 100), { flag: 'r+' })
    },
  },
  'the file is overwritten': {
    cause: /not a ledger/,
    begin({ path }) {
      fs.writeFileSync(path, 'my notes\n')
      return () => {
        assert.equal(fs.readFileSync(path, 'utf8'), 'my notes\n')
        fs.rmSync(path)
      }
    },
  },
  'the server restarts': {
    cause: /ECONNREFUSED|closed|ECONNRESET/,
    kind: 'valkey',
    async begin({ server }) {
      await server.stop()
      return server.start
    },
  },
  'the network is cut': {
    cause: /no answer|timed out/,
    kind: 'valkey',
    isSilent: true,
    begin({ relay }) {
      relay.isCut = true
      return () => (relay.isCut = false)
    },
  },
  'the server is out of memory': {
    cause: /OOM/,
    kind: 'valkey',
    async begin({ server }) {
      await server.command('CONFIG', 'SET', 'maxmemory', '1')
      return () => server.command('CONFIG', 'SET', 'maxmemory', '0')
    },
  },
}

for (const [name, { kind, cause, begin, isSilent }] of Object.entries(OUTAGES)) {
  test(name, async (t) => {
    const path = ledgerPath(t)
    const server = kind && await startValkey(t, () => ACCOUNT)
    const relay = kind && await startRelay(t, server)
    const store = kind ? relay.address.replace('//', '//agents:sesame@') : path
    const provider = await mockProvider(t)
    const workers = await startWorkers(t, 2, provider, { store })
    const stepAll = async () => assert.deepEqual(
      await Promise.all(workers.map((worker) => worker.step())), ['stop', 'stop'])
    await stepAll()
    for (const worker of workers) await worker.snapshot()

    const end = await begin({ t, path, server, relay, workers })
    const ticks = await workers[0].ticks()
    await stepAll()
    if (isSilent) assert.ok(await workers[0].ticks() - ticks > 10, 'the loop ran during the wait')
    await stepAll()
    await end?.()

    // Only requests are made here: asking for the status would itself prompt a new attempt.
    const onlooker = await startWorker(t, provider, { store })
    await stepAll()
    await until(async () => (await onlooker.limit('requests'))?.others === 8, 'all 8 to be shared')
    for (const worker of workers) {
      assert.equal(worker.lines().length, 1, worker.stderr)
      assert.match(worker.stderr, /Warning: cannot share the quota/)
      assert.match(worker.stderr, cause)
      assert.doesNotMatch(worker.stderr + await worker.command() + await worker.command('json'), /sesame/)
      assert.equal((await worker.snapshot()).store.healthy, true)
    }
  })
}

test('while the store is down, each process keeps to its share', async (t) => {
  const server = await startValkey(t)
  const provider = await mockProvider(t, { rpm: 8 })
  const workers = await startWorkers(t, 2, provider, { store: server.address, rpmLimit: 8 })
  for (const worker of workers) await worker.step()
  for (const worker of workers) await worker.snapshot()
  await server.stop()
  for (const worker of workers) void worker.run(1)
  for (const worker of workers) {
    await until(async () => (await worker.snapshot()).waits[0]?.reason === 'requests')
    assert.match(worker.stderr, /uses 1\/2 of each limit/)
  }
  assert.deepEqual(workers.map((worker) => provider.calls(worker).length), [4, 4])
})

test('the file is read-only from the start', async (t) => {
  const path = ledgerPath(t)
  const provider = await mockProvider(t)
  const onlooker = await startWorker(t, provider, { store: path })
  await onlooker.snapshot()
  fs.chmodSync(path, 0o400)
  const worker = await startWorker(t, provider, { store: path }, { prefix: UNPRIVILEGED })
  assert.equal(await worker.step(), 'stop')
  assert.match((await worker.snapshot()).store.problem, /permission denied/)
  fs.chmodSync(path, 0o600)
  await worker.step()
  await until(async () => (await onlooker.limit('requests'))?.others === 2)
  assert.equal(worker.lines().length, 1)
})

for (const kind of KINDS) {
  test(`${kind}: facts in a newer format are skipped, with one warning`, async (t) => {
    const server = kind === 'valkey' && await startValkey(t)
    const store = server ? server.address : ledgerPath(t)
    const [one, other] = await startWorkers(t, 2, await mockProvider(t), { store })
    const record = 'arl 2 1 1 30000 150000\nteleport 5\n'
    const insert = `INSERT INTO records (record) VALUES ('${record}')`
    for (let round = 0; round < 2; round++) {
      assert.equal(await one.step(), 'stop')
      if (server) await server.command('XADD', STREAM, '*', 'r', record)
      else await (await holdDatabase(t, store, insert)).kill()
    }
    assert.equal((await other.limit('requests')).others, 2)
    await until(() => other.stderr)
    assert.equal(other.lines().length, 1)
    assert.match(other.stderr, /newer or unknown format/)
  })
}

// A plugin that is switched off or on, as the others on its ledger see it.
import assert from 'node:assert/strict'
import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { createHost } from '../support/host.js'
import { answers, setup } from './setup.js'

async function setupShared(t, adapter) {
  const folder = mkdtempSync(join(tmpdir(), 'arl-leaving-'))
  const config = { store: join(folder, 'ledger.db') }
  const host = await setup(t, { config, adapter })
  t.after(() => rmSync(folder, { recursive: true, force: true }))
  async function seenByPeer() {
    const peer = await createHost({ config })
    const { store, pools } = await peer.snapshot()
    await peer.close()
    return { others: store.processes - 1, tokens: pools[0].limits[0].used }
  }
  return { host, config, seenByPeer }
}

test('disabled during a call, it leaves the ledger when the call ends', async (t) => {
  const { host, seenByPeer } = await setupShared(t, answers(100, 10, 5000))
  const step = host.step()
  await host.advance(1000)
  await host.disable()
  await host.advance(3000)
  assert.equal((await seenByPeer()).others, 1)
  await host.finish(step)
  assert.deepEqual(await seenByPeer(), { others: 0, tokens: 110 })
})

test('disabled during a long call, it lets go of the file afterwards', async (t) => {
  const { host } = await setupShared(t, answers(100, 10, 5000))
  const openFiles = () => readdirSync('/dev/fd').length
  const before = openFiles()
  const step = host.step()
  await host.advance(1000)
  assert.ok(openFiles() > before)
  await host.disable()
  await host.finish(step)
  await host.advance(1)
  assert.equal(openFiles(), before)
})

test('reloaded during a call, it stays', async (t) => {
  const { host, config, seenByPeer } = await setupShared(t, answers(100, 10, 5000))
  const step = host.step()
  await host.advance(1000)
  await host.reload({ ...config, quiet: true })
  await host.finish(step)
  await host.advance(1000)
  assert.deepEqual(await seenByPeer(), { others: 1, tokens: 110 })
})

test('enabled again after it has let go of the file, it counts nothing twice', async (t) => {
  const { host, config, seenByPeer } = await setupShared(t, answers(100, 10))
  await host.finish(host.step())
  await host.disable()
  await host.advance(5000)
  await host.enable(config)
  await host.finish(host.step())
  await host.advance(1000)
  assert.equal(await host.tokens(), 220)
  assert.deepEqual(await seenByPeer(), { others: 1, tokens: 220 })
})

// What arl.h asks of a store, checked for both stores in both languages.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { until } from '../support/wait.js'
import { SIDES, numbered, startProbe } from './support/probe.js'
import { KINDS, startStore } from './support/stores.js'

function seeded(seed) {
  return (below) => (seed = (seed * 48271) % 2147483647) % below
}

for (const kind of KINDS) {
  describe(kind, () => {
    test('processes of both languages that start together see one order', async (t) => {
      const { address } = await startStore(t, kind)
      const probes = [...SIDES, ...SIDES, ...SIDES].map((side) => startProbe(t, side, address))
      await Promise.all(probes.map(async (probe, index) => {
        const random = seeded(index + 1)
        for (const records = numbered(400, `p${index}-`); records.length > 0;) {
          await probe.write(...records.splice(0, 1 + random(40)), ...Array(random(3)).fill(''))
        }
      }))
      const [first, ...others] = await Promise.all(probes.map((probe) => probe.read()))
      for (const other of others) assert.deepEqual(other, first)
      probes.forEach((probe, index) => {
        const own = first.filter((record) => record.startsWith(`p${index}-`))
        assert.deepEqual(own, numbered(400, `p${index}-`))
        assert.equal(probe.epochs, 0)
      })
    })

    for (const side of SIDES) {
      test(`${side}: an exchange ends only after a long backlog and its own record`, async (t) => {
        const { address } = await startStore(t, kind)
        await startProbe(t, side, address).write(...numbered(2048))
        const late = startProbe(t, side, address)
        await late.write('own')
        assert.deepEqual(late.records(), [...numbered(2048), 'own'])
        const positions = late.applied.map(({ position }) => position)
        assert.ok(positions[0] > 0)
        assert.deepEqual(positions, positions.toSorted((a, b) => a - b))
      })

      test(`${side}: records are dated, and a trim drops only those before it`, async (t) => {
        const { address } = await startStore(t, kind)
        const writer = startProbe(t, side, address)
        await writer.write(...numbered(1500))
        await sleep(5)
        const began = Date.now()
        await writer.write('kept')
        assert.equal(await writer.exchange('last', writer.applied.at(-1).position), 'done')
        await writer.write('')
        await sleep(100)
        const reader = startProbe(t, side, address)
        await reader.write('')
        assert.deepEqual(reader.records(), ['kept', 'last'])
        const { ageMs } = reader.applied[0]
        assert.ok(ageMs >= 99 && ageMs <= Date.now() - began + 1, `age ${ageMs}`)

        // Not even a trim of everything lets a position come again.
        await writer.exchange('', writer.applied.at(-1).position + 1)
        await writer.write('after')
        assert.deepEqual(await reader.read(), ['kept', 'last', 'after'])
        assert.equal(reader.epochs + writer.epochs, 0)
      })

      test(`${side}: a writer that is killed in mid-write leaves a sound ledger`, async (t) => {
        const { address } = await startStore(t, kind)
        const victim = startProbe(t, side, address)
        for (const record of numbered(30_000)) void victim.exchange(record)
        await until(() => victim.applied.length > 0)
        await victim.kill()
        const survivor = startProbe(t, side, address)
        await survivor.write('after')
        const records = survivor.records().filter((record) => record !== 'after')
        assert.ok(records.length >= victim.applied.length)
        assert.deepEqual(records, numbered(records.length))
      })
    }
  })
}

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { sources } from '../../bench/estimate/corpus.js'
import { measure } from '../../bench/estimate/measure.js'

const texts = sources('judge')

for (const kind of ['Chinese', 'English', 'code', 'JSON']) {
  test(`${kind} is estimated within 10% at first and 2% later, at the median`, () => {
    const { first, later } = measure(kind, texts[kind], { conversations: 15, requests: 6 })
    assert.ok(first.median < 0.1, `first requests are off by ${first.median}`)
    assert.ok(later.median < 0.02, `later requests are off by ${later.median}`)
  })
}

test('the capitals in timestamps and hex are not taken for base64', () => {
  for (const kind of ['logs', 'hex']) {
    const { first } = measure(kind, texts[kind], { conversations: 12, requests: 1 })
    assert.ok(first.p90 < 0.25, `${kind} is off by ${first.p90}`)
  }
})

const DENSE = ['base64', 'hex', 'digits', 'numbers', 'emoji', 'Japanese', 'Korean', 'Russian']
for (const kind of DENSE) {
  test(`${kind} is never underestimated by a fifth`, () => {
    const { first } = measure(kind, texts[kind], { conversations: 8, requests: 1 })
    assert.ok(first.lowest > -0.2, `one request was off by ${first.lowest}`)
  })
}

// The gauge, the wait line and the panel in Chromium, on one real `dsh web`.
import assert from 'node:assert/strict'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { after, afterEach, before, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { createHost, STOP, usage } from '../support/host.js'
import { ANSWER, startProvider } from '../support/provider.js'
import { until } from '../support/wait.js'
import { callRpc, startWeb } from './browser.js'

// Long enough that a wait ends only when a test ends it.
const LONG_WINDOW_MS = 600_000
const TIGHT = { tpmLimit: 100_000, safetyFactor: 1 }

let provider, web, chat, route, firstRequest
let edits = 0

before(async () => {
  provider = await startProvider()
  web = await startWeb(provider, (dsh) => dsh.linkPlugin())
})
after(() => Promise.all([web?.close(), provider.close()]))
afterEach(async (t) => {
  if (!t.passed) t.diagnostic(JSON.stringify((await ask('snapshot', {})).value?.waits))
  const closing = chat
  chat = undefined
  await closing?.page.close()
  assert.deepEqual(closing?.errors ?? [], [])
})

const ask = (method, payload) => callRpc(web.host.url, '/agent-rate-limit', method, payload)
const steps = () => provider.requests.slice(firstRequest).filter(({ hasTools }) => hasTools)
const shows = (locator, text) => locator.filter({ hasText: text }).waitFor()
const answered = () => chat.page.getByRole('paragraph').getByText(ANSWER).waitFor()

/** Makes `route` DSH's only provider, and gives the plugin this row. */
function patch(row) {
  const models = [{ id: 'mock-model', contextWindow: 4_000_000, maxTokens: 4096 }]
  const baseURL = `${provider.url}/v1`
  const settings = { apiKeyEnv: 'DEEPSEEK_API_KEY', api: 'openai-completions', baseURL, models }
  return web.dsh.patch(
    { id: 'llm-pi-ai', config: { providers: { [route]: settings } } },
    { id: 'agent-default-model', config: { provider: route, model: 'mock-model' } },
    { id: 'agent-rate-limit', ...row },
  )
}

/** Each edit has an rpmLimit of its own, by which its startup line is known. */
async function configure(config) {
  const rpmLimit = 10_000 + ++edits
  await patch({ config: { windowMs: LONG_WINDOW_MS, rpmLimit, ...config } })
  await until(() => web.host.stderr.includes(`RPM: ${rpmLimit}`), 'the config to be applied')
}

/** Opens a new conversation on a provider, and so a pool, of its own. */
async function begin(name, config, pageOptions) {
  route = name
  await configure(config)
  firstRequest = provider.requests.length
  chat = await web.openChat(pageOptions)
  await chat.meter.waitFor()
}

/** Starts a turn whose first step uses up the quota, so that its second waits. */
async function exhaust(outputTokens = TIGHT.tpmLimit) {
  provider.options.script = async ({ hasTools, step }) => {
    if (!hasTools || step > 0) return {}
    await until(() => provider.requests.length >= firstRequest + 2, 'the title call to be let in')
    return { steps: 1, outputTokens }
  }
  await chat.send('hello')
  await chat.wait.waitFor()
}

async function stop() {
  await chat.stop()
  await chat.wait.waitFor({ state: 'detached' })
}

test('the gauge is quiet while there is room, and works by keyboard', async () => {
  await begin('roomy', TIGHT)
  const { page, meter, panel } = chat
  const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement)
  assert.equal(await meter.getAttribute('aria-label'), 'Rate limits: nothing used')

  await page.getByRole('button', { name: /^Select model/ }).focus()
  await page.keyboard.press('Shift+Tab')
  await page.keyboard.press('Enter')
  await shows(panel, 'No requests yet')
  await until(() => hasFocus(panel), 'the panel to take the focus')
  assert.equal(await meter.getAttribute('aria-expanded'), 'true')
  await page.keyboard.press('Escape')
  await panel.waitFor({ state: 'hidden' })
  assert.ok(await hasFocus(meter))

  provider.options.script = () => ({ inputTokens: 12_000, outputTokens: 500 })
  await chat.send('hello')
  await answered()
  await page.getByRole('button', { name: 'Rate limits: 25% of roomy used' }).press('Space')
  await shows(panel, /0 in flight · 0 waiting.*Tokens per 10 minconfigured25K \/ 100K/)
  await panel.getByRole('img', { name: /last 10 min\. Peak: 25K\. 429s: 0/ }).waitFor()
  assert.equal(await meter.getAttribute('data-waiting'), 'false')
  assert.equal(await chat.wait.count(), 0)

  await page.mouse.click(400, 300)
  await panel.waitFor({ state: 'hidden' })
})

test('the command prints the status, and with `json` the panel’s snapshot', async () => {
  await begin('commanded', TIGHT)
  provider.options.script = () => ({ inputTokens: 7000, outputTokens: 300 })
  await chat.send('hello')
  await answered()
  const findPool = ({ pools }) => pools.find(({ name }) => name === 'commanded')
  const served = await until(async () => {
    const pool = findPool((await ask('snapshot', {})).value)
    return pool.totals.tokens === 14_600 && pool
  }, 'the turn and its title to be booked')

  await chat.send('/agent-rate-limit')
  await chat.page.getByText('Status: loaded').click()
  await chat.page.getByText(/TPM limit:\s+100,000 \(effective: 100,000\)/).last().waitFor()

  await chat.send('/agent-rate-limit json')
  await chat.page.getByText('"version"').click()
  const printed = await chat.page.locator('pre', { hasText: '"version"' }).textContent()
  assert.deepEqual(findPool(JSON.parse(printed)).limits, served.limits)
})

test('the countdown ticks and is within two seconds of the real wait', async (t) => {
  await begin('timed', { ...TIGHT, windowMs: 7000 })
  await exhaust()
  // The page notes each reading itself, so that a slow test process cannot skew it.
  await chat.wait.getByRole('timer').evaluate((timer) => {
    window.readings = []
    new MutationObserver(() => window.readings.push([Date.now(), timer.textContent]))
      .observe(timer, { characterData: true, childList: true, subtree: true })
  })
  await answered()
  await chat.wait.waitFor({ state: 'detached' })

  const errorsMs = (await chat.page.evaluate(() => window.readings))
    .filter(([, text]) => /^\d s left$/.test(text))
    .map(([at, text]) => at + parseInt(text) * 1000 - steps()[1].at)
  t.diagnostic(`countdown minus real wait, in ms: ${errorsMs.join(', ')}`)
  assert.ok(errorsMs.length >= 2)
  assert.deepEqual(errorsMs.filter((errorMs) => Math.abs(errorMs) > 2000), [])
  assert.doesNotMatch(web.host.stderr, /waiting/i)
})

test('a wait gives its reason and place, only to its conversation, and Stop ends it', async () => {
  await begin('stopped', TIGHT)
  await exhaust()
  await shows(chat.wait, /^Waiting for quota.+ lefttoken limit \(configured\)1 of 1 in the queue$/)
  const announcement = chat.page.getByRole('status').filter({ hasText: 'Waiting for quota' })
  const announced = await announcement.textContent()
  assert.match(announced, /token limit \(configured\), \d+ min.* left$/)

  const other = await web.openChat()
  await other.page.getByRole('button', { name: '100% of stopped used, 1 waiting' }).waitFor()
  assert.equal(await other.wait.count(), 0)
  await other.page.close()

  const timer = chat.wait.getByRole('timer')
  const shown = await timer.textContent()
  await until(async () => await timer.textContent() !== shown, 'the countdown to tick')
  assert.equal(await announcement.textContent(), announced)

  await stop()
  assert.deepEqual((await ask('snapshot', {})).value.waits, [])
  assert.equal(steps().length, 1)
})

test('a default limit comes with YAML, and raising the limit ends the wait', async () => {
  await begin('defaults', {}, { permissions: ['clipboard-read', 'clipboard-write'] })
  await exhaust(1_000_000)
  await shows(chat.wait, /token limit \(default\).*open the gauge to raise it/)
  await chat.meter.click()
  await shows(chat.panel, 'The default limit is holding defaults back')
  await chat.page.keyboard.press('Tab')
  await chat.page.keyboard.press('Enter')
  await chat.panel.getByRole('button', { name: 'Copied' }).waitFor()
  const yaml = await chat.page.evaluate(() => navigator.clipboard.readText())
  const [, tpmLimit] = yaml.match(/^- id: agent-rate-limit\n {2}config: \{ tpmLimit: (\d+) \}$/)

  await configure({ tpmLimit: Number(tpmLimit) })
  await answered()
  await chat.wait.waitFor({ state: 'detached' })
  await shows(chat.panel.getByRole('region', { name: 'defaults' }), 'Tokens per 10 minconfigured')
  assert.equal(await chat.panel.getByRole('note').count(), 0)
})

test('a wait for a stream to end shows the time so far', async () => {
  await begin('single', { maxConcurrent: 1 })
  const { promise, resolve } = Promise.withResolvers()
  provider.options.script = () => promise
  const other = await web.openChat()
  await other.send('first')
  await until(() => provider.requests.length > firstRequest, 'the slot to be taken')
  await other.page.close()
  await chat.page.getByRole('button', { name: 'New session' }).last().click()
  await chat.page.getByPlaceholder('Describe what you want to build').waitFor()
  await chat.send('second')
  await shows(chat.wait, /\d+ s so far.*concurrency limit/)
  resolve()
  await answered()
})

test('a title that waits is not taken for the turn', async () => {
  await begin('titled', { ...TIGHT, maxConcurrent: 1 })
  const { promise, resolve } = Promise.withResolvers()
  provider.options.script = () => promise
  await chat.send('hello')
  await chat.wait.waitFor()
  // DSH sends the two at once, so either may have taken the slot.
  await until(() => provider.requests.length > firstRequest, 'the slot to be taken')
  const subject = steps().length === 1 ? /^A title or summary waits/ : /^Waiting for quota/
  assert.match(await chat.wait.textContent(), subject)
  resolve()
  await answered()
})

test('the panel shows others’ use, pages its pools, and names a broken store', async (t) => {
  const store = join(web.dsh.scratch, 'shared.db')
  await begin('shared', { ...TIGHT, store })
  const providers = Array.from({ length: 12 }, (_, index) => `theirs-${index}`)
  const adapter = () => [usage(90_000, 0), STOP]
  const config = { store, windowMs: LONG_WINDOW_MS, quiet: true }
  const other = await createHost({ config, adapter, providers })
  t.after(other.close)
  for (const name of providers) await other.call({ provider: name })

  const { meter, panel } = chat
  await meter.click()
  await shows(panel, 'Shared by 2 processes')
  await shows(panel.getByRole('region', { name: 'theirs-' }).first(), 'This process 0Others 90K')
  assert.equal(await panel.getByRole('region').count(), 8)
  await panel.getByRole('button', { name: /^Show more/ }).click()
  await until(async () => await panel.getByRole('region').count() > 8, 'more pools')

  const notes = join(web.dsh.scratch, '<b>notes.txt')
  await writeFile(notes, 'Not a ledger. '.repeat(100))
  await configure({ store: notes })
  await shows(panel.getByRole('note'), /Sharing is paused.*<b>notes\.txt/)
  assert.equal(await panel.locator('b').count(), 0)
})

test('Chinese, dark and narrow: it follows the UI, fits, and shows markup as text', async () => {
  const name = '<img src=x onerror=window.ran=1><b>{time}'
  const viewport = { width: 360, height: 640 }
  await begin(name, TIGHT, { locale: 'zh-CN', colorScheme: 'dark', viewport })
  const { page, meter, panel, wait } = chat
  await exhaust()
  await shows(wait, /正在等待配额还需 \d+ 分.*Token 上限（来自配置）排第 1 位，共 1 个/)
  assert.equal(await meter.getAttribute('aria-label'), `限流：${name} 已用 100%，1 个请求在等待`)
  await meter.click()
  await shows(panel.getByRole('region', { name }), /等待中 1.*上限 10万.*本进程/)
  assert.equal(await panel.getByRole('heading', { level: 3 }).first().textContent(), name)
  assert.equal(await panel.locator('img, b').count(), 0)
  assert.equal(await page.evaluate(() => window.ran), undefined)

  for (const part of [meter, panel, wait]) {
    const { x, y, width, height } = await part.boundingBox()
    assert.ok(x >= 0 && y >= 0 && x + width <= viewport.width && y + height <= viewport.height)
    assert.ok(await part.evaluate((element) => element.scrollWidth <= element.clientWidth))
  }
  const background = () => panel.evaluate((element) => getComputedStyle(element).backgroundColor)
  assert.equal(await background(), 'rgb(53, 54, 56)')
  await page.emulateMedia({ colorScheme: 'light' })
  await until(async () => await background() === 'rgb(255, 255, 255)', 'the light theme')
  await page.keyboard.press('Escape')
  await stop()
})

test('a hidden tab does not poll, even during a wait', async () => {
  await begin('hidden', TIGHT)
  await exhaust()
  // Playwright keeps every page visible, so the browser's signal is imitated.
  const setHidden = (hidden) => chat.page.evaluate((value) => {
    Object.defineProperty(document, 'hidden', { value, configurable: true })
    document.dispatchEvent(new Event('visibilitychange'))
    performance.clearResourceTimings()
    return performance.now()
  }, hidden)
  const pollsSince = (time) => chat.page.evaluate((since) => performance
    .getEntriesByType('resource')
    .filter(({ name, startTime }) => name.endsWith('/snapshot') && startTime > since).length, time)
  const hiddenAt = await setHidden(true)
  await sleep(2000)
  assert.equal(await pollsSince(hiddenAt), 0)
  const shownAt = await setHidden(false)
  await until(() => pollsSince(shownAt), 'polling to resume')
  await stop()
})

test('with the host half off, the wait ends and the gauge leaves with no error', async () => {
  await begin('disabled', TIGHT)
  await exhaust()
  await patch({ disabled: true })
  await answered()
  await chat.meter.waitFor({ state: 'detached' })
  await chat.wait.waitFor({ state: 'detached' })
  await configure(TIGHT)
  await chat.meter.waitFor()
})

test('a retry is counted in the line, and its 429 is marked in the chart', async () => {
  await begin('refused', {})
  const fail = { status: 429, code: 'rate_limit_exceeded', message: 'Too many requests' }
  provider.options.script = ({ hasTools }) =>
    hasTools && { fail, headers: steps().length > 1 ? { 'retry-after': 300 } : {} }
  await chat.send('hello')
  await shows(chat.wait, /[45] min.* left.*retry 2 of 5 after a 429/)
  await chat.meter.click()
  const chart = chat.panel.getByRole('region', { name: 'refused' }).getByRole('img')
  await shows(chart, '429 × 2')
  assert.ok(await chart.locator('circle').count() >= 1)
  await stop()
})

test('the channel names what is wrong with a bad request', async () => {
  const messages = await Promise.all([
    ask('snapshot', { sessionId: 7 }),
    ask('snapshot', null),
    ask('reset', {}),
  ].map(async (result) => (await result).error.message))
  assert.deepEqual(messages, [
    'sessionId must be a string',
    'the payload must be an object',
    'the only endpoint is "snapshot"',
  ])
})

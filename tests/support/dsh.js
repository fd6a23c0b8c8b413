// Real DSH in a scratch home, with telemetry off, pointed at a mock provider.
//
//   const dsh = await createDsh({ provider })   // and: profile ('headless' or 'web'), adapter
//   t.after(dsh.close)                          //   ('deepseek' or 'pi-ai'), env, node, lean
//   await dsh.linkPlugin()                      // quick; or dsh.plugin('add', tarballOrUrl)
//   await dsh.configure({ tpmLimit: 50_000 })   // writes the profile's cordis.patch.yml
//   const { code, stdout, stderr } = await dsh.turn('hello')
//   const web = await dsh.web()                 // { url, stdout, stderr, child, exited }
//
// The default ledger lies under dsh.env.XDG_STATE_HOME, so turns of one `dsh` share a quota.
// With `lean`, the pi-ai adapter is off until a row sets it up: it is half of what DSH loads.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  cp, mkdir, mkdtemp, readFile, readdir, rename, rm, symlink, writeFile,
} from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { DSH_PACKAGE, ROOT } from './paths.js'
import { until } from './wait.js'

export const PACKAGE_NAME = 'dsh-agent-rate-limit'

/** The name of each adapter's route, which is also its pool's. */
export const ROUTES = { deepseek: 'deepseek-official', 'pi-ai': 'mock' }

const PI_AI = 'llm-pi-ai'

function adapterRows(adapter, url) {
  if (adapter === 'deepseek') return []
  const route = {
    apiKeyEnv: 'DEEPSEEK_API_KEY',
    api: 'openai-completions',
    baseURL: `${url}/v1`,
    models: [{ id: 'mock-model', contextWindow: 128_000, maxTokens: 4096 }],
  }
  return [
    { id: PI_AI, config: { providers: { [ROUTES[adapter]]: route } } },
    { id: 'agent-default-model', config: { provider: ROUTES[adapter], model: 'mock-model' } },
  ]
}

const readFiles = async (folder) => Promise.all(
  (await readdir(folder)).map(async (name) => [name, await readFile(join(folder, name))]))

/** The files of each new profile. DSH is started to write them only once. */
const newProfiles = {}

/** `provider` is anything with a `url`: a mock, or a proxy in front of one. */
export async function createDsh({ provider, profile = 'headless', adapter = 'deepseek', ...more }) {
  const scratch = await mkdtemp(join(tmpdir(), 'arl-dsh-'))
  const workspace = join(scratch, 'workspace')
  const profileDir = join(scratch, 'home/profiles', profile)
  const pluginDir = join(profileDir, 'node_modules', PACKAGE_NAME)
  const env = {
    ...process.env,
    AGENT_RATE_LIMIT_STORE: undefined,
    NODE_TEST_CONTEXT: undefined,
    XDG_STATE_HOME: join(scratch, 'state'),
    DSH_HOME: join(scratch, 'home'),
    DSH_TELEMETRY_DISABLED: '1',
    DSH_TELEMETRY_MODE: 'DISABLED',
    DEEPSEEK_API_KEY: 'mock-key',
    DEEPSEEK_BASE_URL: provider.url,
    DEEPSEEK_SEARCH_BASE_URL: `${provider.url}/search`,
    // Spares each start the compiling of DSH.
    NODE_COMPILE_CACHE: join(ROOT, 'build/node-compile-cache'),
    ...more.env,
  }
  const runs = []

  /** Starts `dsh ARGS`. The result's stdout and stderr grow; `exited` gives it with its `code`. */
  function startIn(home, args) {
    const child = spawn(more.node ?? process.execPath, [join(DSH_PACKAGE, 'lib/bin.js'), ...args], {
      cwd: workspace, env: { ...env, DSH_HOME: home }, stdio: ['ignore', 'pipe', 'pipe'],
    })
    const run = { child, stdout: '', stderr: '' }
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => (run[name] += text))
    }
    run.exited = once(child, 'close').then(([code]) => Object.assign(run, { code }))
    runs.push(run)
    return run
  }

  const start = (...args) => startIn(env.DSH_HOME, args)

  async function mustSucceed(...args) {
    const run = await start(...args).exited
    if (run.code !== 0) throw new Error(`dsh ${args.join(' ')}:\n${run.stdout}${run.stderr}`)
    return run
  }

  let isWatching = false

  /** Replaces the profile's patch with the adapter's rows and these. JSON is YAML. */
  async function patch(...rows) {
    const draft = join(scratch, 'patch.yml')
    const all = [...adapterRows(adapter, provider.url), ...rows]
    if (more.lean && !all.some(({ id }) => id === PI_AI)) all.push({ id: PI_AI, disabled: true })
    await writeFile(draft, JSON.stringify(all))
    // DSH's watcher drops a change that comes within 50 ms of the last one that it saw.
    if (isWatching) await sleep(500)
    // Written in place, the file may be read while empty, and DSH then misses the rest.
    await rename(draft, join(profileDir, 'cordis.patch.yml'))
  }

  /** Turns on a package that is already in the profile's node_modules. */
  async function listBundle() {
    const path = join(profileDir, 'package.json')
    const manifest = JSON.parse(await readFile(path, 'utf8'))
    manifest.dsh.profile.bundles.push(PACKAGE_NAME)
    await writeFile(path, JSON.stringify(manifest, null, 2))
  }

  await mkdir(workspace)
  newProfiles[profile]
    ??= mustSucceed('--profile', profile, '--dump-config').then(() => readFiles(profileDir))
  const files = await newProfiles[profile]
  await mkdir(profileDir, { recursive: true })
  for (const [name, content] of files) await writeFile(join(profileDir, name), content)
  await patch()

  return {
    scratch, workspace, profileDir, pluginDir, env, start, patch, listBundle,
    configure: (config) => patch({ id: 'agent-rate-limit', config }),
    plugin: (...args) => mustSucceed('plugin', '--profile', profile, ...args),
    turn: (prompt = 'hello') => start('--profile', profile, prompt).exited,

    /** For turns that start together: each boot rewrites a file that the others may be reading. */
    async turnInOwnHome(prompt = 'hello') {
      const home = await mkdtemp(join(scratch, 'home-'))
      await cp(env.DSH_HOME, home, { recursive: true, verbatimSymlinks: true })
      return startIn(home, ['--profile', profile, prompt]).exited
    },

    async linkPlugin() {
      await mkdir(dirname(pluginDir), { recursive: true })
      await symlink(ROOT, pluginDir)
      await listBundle()
    },

    async web() {
      isWatching = true
      const run = start('web', '--no-open', '--port', '0')
      run.url = await until(() => {
        if ('code' in run) throw new Error(`dsh web exited:\n${run.stderr}`)
        return run.stdout.match(/(http:\/\/\S+)\s/)?.[1]
      }, 'dsh web to print its URL')
      return run
    },

    async close() {
      for (const { child } of runs) child.kill('SIGKILL')
      await Promise.all(runs.map(({ exited }) => exited))
      await rm(scratch, { recursive: true, force: true })
    },
  }
}

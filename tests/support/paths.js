// Where things are. ARL_BIN in the environment picks another build of the native program.
import { join, resolve } from 'node:path'

export const ROOT = resolve(import.meta.dirname, '../..')
export const ARL_BIN = resolve(ROOT, process.env.ARL_BIN ?? 'build/sanitize/bin/agent-rate-limit')
export const DSH_PACKAGE = join(ROOT, 'node_modules/@deepseek-ai/dsh')
export const OLDEST_NODE = join(ROOT, 'build/tools/oldest-node/bin/node')

// Joins the modules of plugin/client/ into plugin/client.js, because DSH serves one classic script
// for each plugin. The modules share one scope there, so their top-level names must differ.
import { readFileSync, writeFileSync } from 'node:fs'

const SOURCES = new URL('../plugin/client/', import.meta.url)
const IMPORT = /^import \{([^}]*)\} from '([^']+)'\n/gm

export const CLIENT_SCRIPT = new URL('../plugin/client.js', import.meta.url)

/** @param {string} name */
const read = (name) => readFileSync(new URL(name, SOURCES), 'utf8')

/**
 * Adds a module's code after that of the modules it imports.
 * @param {string} name
 * @param {Map<string, string>} modules
 * @param {Set<string>} reactNames
 */
function collect(name, modules, reactNames) {
  if (modules.has(name)) return
  const source = read(name)
  for (const [, names = '', from = ''] of source.matchAll(IMPORT)) {
    if (from !== 'react') collect(from, modules, reactNames)
    else for (const each of names.split(',')) reactNames.add(each.trim().replace(' as ', ': '))
  }
  const code = source
    .replace(IMPORT, '')
    .replace(/^export /gm, '')
    .replace(/^\/\*\*[^]*?\*\/\n/gm, '')
  modules.set(name, `// ${name}\n${code.trim()}`)
}

export function buildClient() {
  const modules = new Map()
  const reactNames = new Set()
  collect('./index.js', modules, reactNames)
  const { name } = JSON.parse(read('../../package.json'))
  return `// Made from plugin/client/ by \`node scripts/build-client.js\`. Do not edit.
window.__ModuleLoader__.load({ id: '${name}', factory(require) {
'use strict'
const { ${[...reactNames].join(', ')} } = require('react')

// DSH takes charge of a style element that is added while the factory runs.
const styleElement = document.head.appendChild(document.createElement('style'))
styleElement.textContent = ${JSON.stringify(read('style.css'))}

${[...modules.values()].join('\n\n')}

return { inject, apply }
} })
`
}

if (import.meta.main) writeFileSync(CLIENT_SCRIPT, buildClient())

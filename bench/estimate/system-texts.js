// More texts to fit on, from a Debian system, so that the fit does not know only npm packages.
import fs from 'node:fs'
import { excerptsOf, filesSource, filesUnder } from './corpus.js'

const FOLDERS = {
  C: { folder: '/usr/include', pattern: /\.h$/ },
  Python: { folder: '/usr/lib/python3.11', pattern: /(?<!encodings\/.*)\.py$/ },
  prose: { folder: '/usr/share/common-licenses', pattern: /./ },
}
const LANGUAGES = [
  'zh_CN', 'zh_TW', 'ja', 'ko', 'ru', 'uk', 'el', 'ar', 'he', 'hi', 'th', 'vi', 'fr',
]

/**
 * The translations in a little-endian gettext catalogue, without its header.
 * @param {string} file
 */
function readCatalogue(file) {
  const bytes = fs.readFileSync(file)
  if (bytes.readUInt32LE(0) !== 0x950412de) {
    return ''
  }
  return Array.from({ length: bytes.readUInt32LE(8) - 1 }, (_, index) => {
    const row = bytes.readUInt32LE(16) + 8 * (index + 1)
    const start = bytes.readUInt32LE(row + 4)
    return bytes.toString('utf8', start, start + bytes.readUInt32LE(row)).replaceAll('\0', '\n')
  }).join('\n')
}

export function systemSources() {
  const files = Object.entries(FOLDERS).map(([kind, { folder, pattern }]) =>
    [kind, filesSource([filesUnder(folder).filter((file) => pattern.test(file))])])
  const catalogues = LANGUAGES.map((language) => {
    const text = filesUnder(`/usr/share/locale/${language}`)
      .filter((file) => file.endsWith('.mo') && !/iso_|xkeyboard/.test(file))
      .map(readCatalogue)
      .filter((messages) => !messages.includes('\uFFFD'))
      .join('\n')
    return [language, excerptsOf(() => text)]
  })
  return Object.fromEntries([...files, ...catalogues])
}

// What can be told from the files without running them, which for macOS is all that is checked.
import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { createSandbox } from '../cli/support.js'
import { ROOT } from '../support/paths.js'
import { DIST, output, PLATFORMS, unpack } from './support.js'

const FORMATS = {
  'darwin-arm64': /Mach-O 64-bit arm64 executable.*PIE/,
  'darwin-x64': /Mach-O 64-bit x86_64 executable.*PIE/,
  'linux-arm64': /ELF 64-bit LSB pie executable, ARM aarch64/,
  'linux-x64': /ELF 64-bit LSB pie executable, x86-64/,
}
const LIBRARIES = ['curl', 'hiredis', 'json-c', 'libevent', 'libyaml', 'libzstd', 'llhttp',
  'openssl', 'sqlite3', 'zlib']

function checkLinux(program) {
  const headers = output('llvm-objdump-14', '--private-headers', program)
  for (const name of headers.match(/(?<=NEEDED +)\S+/g)) {
    assert.match(name, /^(lib(c|m|dl|pthread|rt)\.so|ld-linux)/)
  }
  assert.ok(Math.max(...headers.match(/(?<=GLIBC_2\.)\d+/g)) <= 28)
  // The compiler has slower ones of its own, which a wrong order of libraries brings in.
  const imports = output('llvm-nm-14', '--dynamic', '--undefined-only', program)
  for (const name of ['memcmp', 'memcpy', 'memmove']) assert.ok(imports.includes(` ${name}@`), name)
}

function checkMacos(program, platform) {
  const headers = output('llvm-objdump-14', '--private-headers', program)
  assert.deepEqual(headers.match(/\S+\.dylib|\S+\.framework/g), ['/usr/lib/libSystem.B.dylib'])
  assert.match(headers, /minos 11\.0/)
  // Apple silicon runs no unsigned program.
  if (platform.endsWith('arm64')) assert.match(headers, /LC_CODE_SIGNATURE/)
}

test('every file has its checksum', () => {
  const checked = output('sha256sum', '--check', 'SHA256SUMS').match(/\S+(?=: OK)/g)
  assert.deepEqual(checked, readdirSync(DIST).filter((name) => name !== 'SHA256SUMS').sort())
})

for (const platform of PLATFORMS) {
  test(`${platform} needs only the C library, and has the licences of the others`, (t) => {
    const folder = unpack(platform, createSandbox(t).dir)
    const program = join(folder, 'bin/agent-rate-limit')
    assert.deepEqual(readdirSync(join(folder, 'bin')), ['agent-rate-limit'])
    assert.match(output('file', program), FORMATS[platform])
    if (platform.startsWith('linux')) checkLinux(program)
    else checkMacos(program, platform)
    assert.ok(!readFileSync(program).includes(ROOT), 'it names the folder that it was built in')

    assert.deepEqual(readdirSync(join(folder, 'licenses')), LIBRARIES.map((name) => `${name}.txt`))
    for (const name of LIBRARIES) {
      assert.match(readFileSync(join(folder, `licenses/${name}.txt`), 'utf8'), /copyright/i, name)
    }
  })
}

test('the Debian package does not name the folder that it was built in', (t) => {
  const { dir } = createSandbox(t)
  output('dpkg-deb', '--raw-extract', readdirSync(DIST).find((name) => name.endsWith('.deb')), dir)
  const files = readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name))
  assert.ok(files.includes(join(dir, 'usr/bin/agent-rate-limit')))
  assert.deepEqual(files.filter((file) => readFileSync(file).includes(ROOT)), [])
})

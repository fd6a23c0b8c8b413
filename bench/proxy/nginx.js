// One nginx worker on a free port of loopback, as the upstream or as the proxy to compare with.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { until } from '../../tests/support/wait.js'

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

async function start(http, server) {
  const folder = mkdtempSync(join(tmpdir(), 'arl-nginx-'))
  const port = await freePort()
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
    .map((name) => `${name}_temp_path ${name};`).join(' ')
  writeFileSync(join(folder, 'nginx.conf'), `
    daemon off; master_process off; pid nginx.pid; events { worker_connections 1024; }
    http {
      access_log off; log_not_found off; keepalive_requests 100000000; ${temporary}
      client_max_body_size 64m; client_body_buffer_size 1m; ${http}
      server { listen 127.0.0.1:${port}; ${server} }
    }`)
  const child = spawn('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: 'inherit',
  })
  await once(child, 'spawn')
  const url = `http://127.0.0.1:${port}`
  await until(() => fetch(url).catch(() => false), 'nginx', 10_000)
  return {
    url,
    child,
    async stop() {
      child.kill()
      await once(child, 'close')
      rmSync(folder, { recursive: true })
    },
  }
}

/** `replies` maps each path to its body. */
export const startUpstream = (replies) => start('default_type application/json;',
  Object.entries(replies)
    .map(([path, body]) => `location = ${path} { return 200 '${body}'; }`).join('\n'))

export const startPlainProxy = (upstream) => start(
  `upstream api { server ${new URL(upstream).host}; keepalive 64; keepalive_requests 100000000; }`,
  'location / { proxy_pass http://api; proxy_http_version 1.1; proxy_set_header Connection ""; }')

/** The time that a process has spent on a CPU. Linux only. */
export const cpuMicroseconds = ({ pid }) =>
  Number(readFileSync(`/proc/${pid}/schedstat`, 'utf8').split(' ')[0]) / 1000

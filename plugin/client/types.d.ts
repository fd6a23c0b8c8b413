// The snapshot of docs/status.md, and the parts of DSH's browser runtime that the client uses.

export type Measure = 'tokens' | 'inputTokens' | 'outputTokens' | 'requests' | 'concurrency'
export type Source = 'default' | 'configured' | 'stated' | 'learned'

export interface Limit {
  measure: Measure
  model: string | null
  limit: number
  used: number
  others: number
  source: Source
  enforced: boolean
}

export interface Pool {
  name: string
  windowMs: number
  entries: number
  inFlight: number
  waiting: number
  limits: Limit[]
  binding: number
  models: { name: string; coolingMs: number; paced: boolean }[]
  totals: { requests: number; waits: number; waitedMs: number; refusals: number; tokens: number }
  history: { stepMs: number; tokens: number[]; refusals: number[] }
}

export interface Wait {
  caller: string | null
  sideCall: boolean
  pool: string
  reason: Measure | 'pacing' | 'cooldown' | 'queue' | 'retry'
  source: Source | null
  position: number
  queued: number
  waitedMs: number
  etaMs: number | null
  retry: number
  maxRetries: number
}

export interface Snapshot {
  store: {
    kind: 'memory' | 'file' | 'valkey'
    name: string
    healthy: boolean
    problem: string | null
    processes: number
  }
  pools: Pool[]
  waits: Wait[]
  advice: { pool: string; key: string; yaml: string } | null
}

/** A snapshot, and `performance.now()` when it arrived. */
export interface Reading {
  snapshot: Snapshot
  receivedAtMs: number
}

/** A mounted component. It is eager while its user would notice a late reading. */
export interface Watcher {
  sessionId: string | undefined
  eager: boolean
  show(reading: Reading | null): void
}

export interface Poller {
  /** Returns the function that stops watching. */
  watch(watcher: Watcher): () => void
}

export type Translate = (key: string, values?: Record<string, string | number>) => string

export interface SlotProps {
  t: Translate
  poller: Poller
  sessionId?: string
  useSession<T>(select: (session: { running: boolean }) => T): T
}

export interface ClientContext {
  effect(start: () => () => void): void
  locale: { register(namespace: string, dictionaries: object): () => void }
  slots: {
    inject(slot: string, register: () => () => void): void
    register(options: object, component: (props: SlotProps) => unknown): () => void
  }
  connection: {
    rpc: {
      call(
        channel: string,
        endpoint: string,
        payload: object,
        signal: AbortSignal,
      ): Promise<{ ok: true; value: Snapshot } | { ok: false; error: { message: string } }>
    }
  }
}

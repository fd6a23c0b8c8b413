/** What a store tells the core; each method stands for the arl_ledger_ function of its name. */
export interface LedgerSink {
  apply(record: string, position: number, ageMs: number): void
  newEpoch(): void
  done(): void
  failed(cause: string): void
}

/** One exchange, as arl_outbox describes it. */
export interface Outbox {
  record: string
  trimBefore: number
  awaited: boolean
}

export interface Store {
  /** Never throws. Ends in `done` or `failed`, before it returns or later. */
  exchange(outbox: Outbox): void
  /** Lets open exchanges end, then lets go of the file or connection. Never rejects. */
  close(): Promise<void>
}

// What the plugin reads of the host's types. Every field is optional, since none is trusted.

export interface Failure {
  message?: unknown
  code?: unknown
  status?: unknown
  providerRetryAfterMs?: unknown
}

export interface Block {
  type?: string
  text?: string
  name?: string
  arguments?: string
  content?: readonly Block[]
  attachment?: { width?: number, height?: number }
  offloaded?: boolean
}

export interface Message {
  content?: readonly Block[] | string
}

export interface Request {
  provider?: string
  model?: string
  messages?: readonly Message[]
  system?: string
  tools?: unknown
  maxTokens?: number
  sessionId?: string
  purpose?: string
  signal?: AbortSignal
}

export interface Chunk {
  type?: string
  text?: string
  argumentsDelta?: string
  usage?: Record<string, unknown>
  reason?: { kind?: string, failure?: Failure }
}

export interface RequestError {
  agent?: { id?: string, session?: { id?: string } }
  turn?: number
  step?: number
  provider?: string
  failure?: Failure
  retryPolicy?: { mode?: string, maxRetries?: number, retryableCodes?: readonly unknown[] }
  signal?: AbortSignal
}

export type RetryAction = { kind: 'retry' } | undefined

export interface Fiber {
  /** Null for the root. */
  runtime: object | null
  parent: Context
}

export interface Context {
  fiber: Fiber
  on(event: string, listener: (...args: any[]) => unknown, options?: { prepend: boolean }): unknown
  effect(start: () => () => unknown, label?: string): unknown
  inject(services: string[], start: (ctx: any) => void): PromiseLike<unknown>
}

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

import { Busy, type Grant, NotHeld } from "./lock";
import type { Target } from "./node";

/** The requests of docs/adapter-protocol.md. */
export type Request = { id: number } & (
  | { op: "begin"; node: string; seed: number }
  | ({ op: "setup" } & Target)
  | ({ op: "open"; handle: number } & Target)
  | { op: GrantingOp | "release"; handle: number; timeout: number }
  | { op: "valid"; grant: number }
  | { op: "cancel" | "stack"; call: number }
  | { op: "close" }
);

/** The method of a lock for each request that grants or extends a hold. */
export const granting = {
  acquire: "acquire",
  "acquire-shared": "acquireShared",
  reenter: "reenter",
  renew: "renew",
} as const;

export type GrantingOp = keyof typeof granting;

/** An answer, without its id. */
export interface Answer {
  result: "ok" | "busy" | "not-held" | "error";
  [field: string]: unknown;
}

export const ok: Answer = { result: "ok" };

/** Returns the answer of a call that gave `grant`. */
export function granted({ token, session, until, lost, valid }: Grant): Answer {
  return {
    ...ok,
    token: token?.toString(),
    session: session?.toString(),
    until: until === undefined ? undefined : Math.floor(Number(until)),
    signals: [...(lost ? ["lost"] : []), ...(valid ? ["valid"] : [])],
  };
}

/** Returns the answer of a call that threw `error`, and logs an error that is no certain answer. */
export function failed(error: unknown): Answer {
  if (error instanceof Busy) return { result: "busy" };
  if (error instanceof NotHeld) return { result: "not-held" };
  console.error(error instanceof Error ? error.stack : error);
  return { result: "error", error: String(error).slice(0, 4096) };
}

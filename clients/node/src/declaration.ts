import type { Node } from "./node";

export type Property =
  | "exclusion"
  | "lease"
  | "token"
  | "data"
  | "notice"
  | "retention"
  | "handover"
  | "progress"
  | "deadline";

/** A kind of fault, or a group of kinds, in the words of `simrun run --faults`. */
export type FaultKind =
  | "pause"
  | "overrun"
  | "crash"
  | "skew"
  | "jump"
  | "delay"
  | "reset"
  | "partition"
  | "cancel"
  | "reject"
  | "compact"
  | "evict"
  | "stall"
  | "restart"
  | "failover"
  | "none"
  | "client"
  | "all";

/** What a lock is, and what it claims to survive. */
export interface Declaration {
  /** The lock's name in reports and saved seeds. The default is that of the adapter's file. */
  name?: string;
  /** How a hold ends when its holder does not end it: after a TTL (the default), with its session, or when its own renewals fail. */
  lease?: "timed" | "session" | "renewed";
  /** A TTL that is fixed in the lock's code, in milliseconds. */
  ttl?: number;
  /** The lock takes a TTL that is not whole seconds. */
  fineTtl?: boolean;
  /** A release succeeds only if the lock was still held, and throws NotHeld only if it was not. */
  reliableRelease?: boolean;
  /** A release must not be called again after an error. */
  releaseOnce?: boolean;
  /** The most workers that one process may run. The default is one. */
  workers?: number;
  /** For a semaphore, how many may hold it at once: up to 16. It can then have no fence. */
  permits?: number;
  /** How the protected resource defends itself against a stale holder. */
  fence?: "tokens" | "writes" | "versions";
  /** The faults under which each property is promised, in place of its default. `null` promises nothing. */
  promises?: Partial<Record<Property, readonly FaultKind[] | null>>;
  /** Runs before each case, with no faults, to create a schema or the like. */
  setup?(node: Node): unknown;
}

/** Returns an adapter's first message. It throws on an unknown field, which would otherwise leave a claim untested. */
export function ready(declaration: Declaration): object {
  const { name, lease, ttl, fineTtl, reliableRelease, releaseOnce, ...rest } = declaration;
  const { workers, permits, fence, promises, setup, ...unknown } = rest;
  const [field] = Object.keys(unknown);
  if (field) throw new TypeError(`a declaration has no field "${field}"`);
  return {
    event: "ready",
    version: 1,
    now: Date.now(),
    name,
    lease,
    ttl,
    fine_ttl: fineTtl,
    reliable_release: reliableRelease,
    release_once: releaseOnce,
    workers,
    permits,
    fence,
    promises,
    setup: setup !== undefined,
  };
}

export type Awaitable<T> = T | PromiseLike<T>;

/**
 * One worker's handle on the lock under test. Calls on a handle never overlap.
 *
 * {@link Busy} and {@link NotHeld} mean "certainly not". Any other exception means
 * "unknown": the call may have taken effect, or may yet.
 */
export interface Lock {
  /** Takes the lock. It may wait, or throw Busy at once. */
  acquire(call: Call): Granted;
  /** Gives the lock up. It follows every successful acquire, even if the hold was lost. Its result is ignored. */
  release(call: Call): unknown;
  /** Extends the hold, or throws NotHeld. Only the `until` of its grant is used. */
  renew?(call: Call): Granted;
  /** Like acquire, for a hold that other shared holds may overlap. */
  acquireShared?(call: Call): Granted;
  /** Deepens the hold, which then needs one more release, or throws NotHeld. */
  reenter?(call: Call): Granted;
}

/** A call that succeeds returns a grant, or nothing if the lock makes no claims. */
type Granted = Awaitable<Grant | undefined> | Awaitable<void>;

/** The limits of one call. Pass on those that the library takes. */
export interface Call {
  /** How long the caller will wait, in milliseconds. */
  readonly timeout: number;
  /** Aborts if the timeout passes, the caller cancels or the case ends, and only while this call is pending. */
  readonly signal: AbortSignal;
}

/** What the lock claims about a hold. */
export interface Grant {
  /** The fencing token: above zero, and higher for each new holder. */
  token?: Int64;
  /** The end of the lease, on the clock of `Date.now()`. Without it a timed lock claims one TTL from the start of the call. */
  until?: number | Date;
  /** The server's id for the session that the hold lives on, such as an etcd lease. */
  session?: Int64;
  /** Aborts when the lock learns that the hold is gone. */
  lost?: AbortSignal;
  /** The lock's own "do I still hold it?". It must not call the server. */
  valid?(): boolean;
}

/** A 64-bit whole number. A string holds it in decimal. */
type Int64 = number | bigint | string;

/** An acquire certainly did not take the lock. */
export class Busy extends Error {
  override name = "Busy";
}

/** The lock was certainly not held. */
export class NotHeld extends Error {
  override name = "NotHeld";
}

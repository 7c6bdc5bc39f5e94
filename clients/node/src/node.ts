import type { Awaitable } from "./lock";

/** One client process, as one of its workers sees it for one lock name. */
export interface Node {
  /** The first server's address, as `host:port`. Outside a topology it is new in each case. */
  readonly addr: string;
  readonly host: string;
  readonly port: number;
  /** The address of each server or, in a topology, of each sentinel or each of the cluster's nodes. */
  readonly addrs: readonly string[];
  /** The node's name, which no other node of the case has. */
  readonly name: string;
  /** The worker's index within its node, from zero. */
  readonly worker: number;
  /** The name of the lock to open. */
  readonly lockName: string;
  /** The lease, or session timeout, to ask for, in milliseconds. */
  readonly ttl: number;
  /**
   * Has `close` called when the case ends, last in first out. The servers are out of reach
   * by then, so it must drop its connections and not wait for a reply. Its error is only logged.
   */
  cleanup(close: () => unknown): void;
  /**
   * Returns the value that the node's workers share under `key`, such as a client.
   * The first to ask runs `create`. If that fails, so do those that waited for it, and the next to ask tries again.
   */
  shared<T>(key: string, create: () => Awaitable<T>): Promise<T>;
}

/** The fields of a `setup` or an `open` request. */
export interface Target {
  addr: string;
  addrs: string[];
  name: string;
  ttl: number;
  worker?: number;
}

/** What the workers of one node have in common during one case. */
export class NodeState {
  readonly #name: string;
  readonly #cleanups: (() => unknown)[] = [];
  readonly #shared = new Map<string, Promise<unknown>>();
  #closed = false;

  constructor(name: string) {
    this.#name = name;
  }

  /** Returns the node as the worker that `target` names sees it. */
  view({ addr, addrs, name, ttl, worker = 0 }: Target): Node {
    const colon = addr.lastIndexOf(":");
    return {
      addr,
      host: addr.slice(0, colon),
      port: Number(addr.slice(colon + 1)),
      addrs,
      name: this.#name,
      worker,
      lockName: name,
      ttl,
      cleanup: (close) => this.#cleanup(close),
      shared: (key, create) => this.#share(key, create),
    };
  }

  /** Runs the clean-ups. One that is registered later, by an `open` that was still pending, runs at once. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const close of this.#cleanups.splice(0).reverse()) await runCleanup(close);
  }

  #cleanup(close: () => unknown): void {
    if (this.#closed) void runCleanup(close);
    else this.#cleanups.push(close);
  }

  #share<T>(key: string, create: () => Awaitable<T>): Promise<T> {
    const known = this.#shared.get(key);
    if (known) return known as Promise<T>;
    const created = Promise.resolve().then(create);
    this.#shared.set(key, created);
    created.catch(() => this.#shared.delete(key));
    return created;
  }
}

async function runCleanup(close: () => unknown): Promise<void> {
  try {
    await close();
  } catch (error) {
    console.error(error);
  }
}

import { inspect } from "node:util";
import type { Awaitable, Grant, Lock } from "./lock";
import { type Answer, failed, type GrantingOp, granted, granting, ok, type Request } from "./messages";
import { type Node, NodeState } from "./node";
import { CallStack } from "./stack";

/** The user's part of an adapter. */
export interface Adapter {
  open(node: Node): Awaitable<Lock>;
  setup?(node: Node): unknown;
}

const optionalOps: GrantingOp[] = ["renew", "acquire-shared", "reenter"];

/** One node's handles, pending calls and grants, from `begin` to `close`. */
export class Case {
  readonly #adapter: Adapter;
  readonly #node: NodeState;
  readonly #send: (message: object) => void;
  readonly #locks = new Map<number, Lock>();
  readonly #pending = new Map<number, { controller: AbortController; stack: CallStack }>();
  readonly #grants = new Map<number, Grant>();
  #closed = false;

  constructor(adapter: Adapter, node: string, send: (message: object) => void) {
    this.#adapter = adapter;
    this.#node = new NodeState(node);
    this.#send = send;
  }

  /** Runs a request that calls the user's code, and sends its answer. */
  async call(request: Request): Promise<void> {
    const { id } = request;
    const controller = new AbortController();
    const stack = new CallStack();
    this.#pending.set(id, { controller, stack });
    const timer = "timeout" in request ? abortAfter(request.timeout, controller) : undefined;
    const answer = await stack.run(() => this.#perform(request, controller.signal)).catch(failed);
    clearTimeout(timer);
    if (!this.#pending.delete(id)) return;
    this.#send({ id, ...answer });
    this.#reportLoss(id);
  }

  /** Aborts the signal of a call, if it is pending. */
  cancel(call: number): void {
    this.#pending.get(call)?.controller.abort();
  }

  stack(call: number): Answer {
    return { ...ok, frames: this.#pending.get(call)?.stack.frames() ?? [] };
  }

  /** Cancels the pending calls and runs the clean-ups. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const { controller } of this.#pending.values()) controller.abort();
    await this.#node.close();
  }

  /** Answers the pending calls. It is for when nothing is left that could resume them. */
  abandon(): void {
    for (const id of this.#pending.keys()) this.#send({ id, result: "error", error: "the case ended" });
    this.#pending.clear();
  }

  async #perform(request: Request, signal: AbortSignal): Promise<Answer> {
    switch (request.op) {
      case "setup":
        await this.#adapter.setup?.(this.#node.view(request));
        return ok;
      case "open": {
        const lock = await this.#adapter.open(this.#node.view(request));
        if (!lock?.acquire || !lock.release) throw new TypeError("open must return an object with acquire and release");
        this.#locks.set(request.handle, lock);
        return { ...ok, calls: optionalOps.filter((op) => lock[granting[op]]) };
      }
      case "acquire":
      case "acquire-shared":
      case "reenter":
      case "renew": {
        const lock = find(this.#locks, request.handle, "handle");
        const method = lock[granting[request.op]];
        if (!method) throw new TypeError(`the lock has no ${granting[request.op]}`);
        const grant = asGrant(await method.call(lock, { timeout: request.timeout, signal }), request.op);
        const answer = granted(grant);
        this.#grants.set(request.id, grant);
        return answer;
      }
      case "release":
        await find(this.#locks, request.handle, "handle").release({ timeout: request.timeout, signal });
        return ok;
      case "valid":
        return (await find(this.#grants, request.grant, "grant").valid?.()) ? ok : { result: "not-held" };
      default:
        throw new Error(`unknown op ${request.op}`);
    }
  }

  #reportLoss(grant: number): void {
    const lost = this.#grants.get(grant)?.lost;
    const report = () => {
      if (!this.#closed) this.#send({ event: "lost", grant });
    };
    if (lost?.aborted) report();
    else lost?.addEventListener("abort", report);
  }
}

/** Aborts after `timeout`, or never if the returned timer is cleared. The timer ends with any other abort. */
function abortAfter(timeout: number, controller: AbortController): NodeJS.Timeout {
  const timer = setTimeout(() => controller.abort(new Error(`the call timed out after ${timeout} ms`)), timeout);
  controller.signal.addEventListener("abort", () => clearTimeout(timer));
  return timer;
}

function find<T>(map: Map<number, T>, id: number, kind: string): T {
  const value = map.get(id);
  if (!value) throw new Error(`unknown ${kind} ${id}`);
  return value;
}

/** Refuses the `false` or `null` by which a library says "busy", which must not pass for a grant. */
function asGrant(value: unknown, op: GrantingOp): Grant {
  if (value === undefined) return {};
  if (typeof value === "object" && value !== null) return value;
  throw new TypeError(
    `${granting[op]} returned ${inspect(value)}: return a grant or nothing, or throw Busy or NotHeld`,
  );
}

import { type Call, type Grant, type Lock, NotHeld } from "./lock";
import type { Node } from "./node";

/**
 * Adapts a lock in the callback style. `withLock` must take the lock, call `body`, and give the lock
 * up when body's promise resolves. That happens when the worker releases or the case ends.
 * Such a lock has one release for each hold, so declare `releaseOnce`.
 */
export function fromCallback(
  node: Node,
  withLock: (body: (grant?: Grant) => Promise<void>, call: Call) => PromiseLike<unknown>,
): Lock {
  let hold: { endBody(): void; returned: Promise<unknown> } | undefined;
  let closed = false;
  node.cleanup(() => {
    closed = true;
    hold?.endBody();
  });

  return {
    acquire: (call) =>
      new Promise<Grant | undefined>((resolve, reject) => {
        let endBody = () => {};
        const ended = new Promise<void>((end) => {
          endBody = end;
        });
        const body = (grant?: Grant) => {
          hold = { endBody, returned };
          if (closed) endBody();
          resolve(grant);
          return ended;
        };
        const returned: Promise<unknown> = Promise.resolve().then(() => withLock(body, call));
        returned.then(
          () => reject(new Error("the function given to fromCallback returned without calling body")),
          reject,
        );
      }),

    async release() {
      if (!hold) throw new NotHeld();
      const { endBody, returned } = hold;
      hold = undefined;
      endBody();
      await returned;
    },
  };
}

// redlock's acquire, extend and release. They take no timeout and no signal.
import { Busy, NotHeld, serve } from "locksim";
import { connect, ifRefused } from "./redlock-client.js";

/**
 * Serves those calls.
 * @param {import("./redlock-client.js").Dial} [dial]
 */
export function serveCalls(dial) {
  serve(
    async (node) => {
      const redlock = await connect(node, dial);
      /** @type {import("redlock").Lock} */
      let lock;
      return {
        async acquire() {
          lock = await redlock.acquire([node.lockName], node.ttl).catch(ifRefused(Busy));
          return { until: lock.expiration };
        },
        async renew() {
          lock = await lock.extend(node.ttl).catch(ifRefused(NotHeld));
          return { until: lock.expiration };
        },
        release: () => lock.release().catch(ifRefused(NotHeld)),
      };
    },
    { fineTtl: true, workers: 2 },
  );
}

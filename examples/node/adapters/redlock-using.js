// redlock's using, which extends the lock while its routine runs, and aborts a signal if it cannot.
import { Busy, fromCallback, NotHeld, serve } from "locksim";
import { connect, ifRefused } from "./redlock-client.js";

serve(
  async (node) => {
    const redlock = await connect(node);
    return fromCallback(node, (body) => {
      let granted = false;
      return redlock
        .using([node.lockName], node.ttl, (signal) => {
          granted = true;
          return body({ lost: signal });
        })
        .catch((error) => ifRefused(granted ? NotHeld : Busy)(error));
    });
  },
  { lease: "renewed", releaseOnce: true, workers: 2 },
);

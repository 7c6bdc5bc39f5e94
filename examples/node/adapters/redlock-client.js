// What the redlock adapters share: the client, and the meaning of its errors.
import { Redis } from "ioredis";
import Redlock, { ExecutionError, ResourceLockedError } from "redlock";

/** @typedef {(addrs: readonly string[]) => (Redis | import("ioredis").Cluster)[]} Dial */

/** @type {Dial} */
const eachServer = (addrs) => addrs.map((addr) => new Redis(`redis://${addr}`));

/** @param {string} addr */
export function hostAndPort(addr) {
  const { hostname, port } = new URL(`redis://${addr}`);
  return { host: hostname, port: Number(port) };
}

/**
 * Returns the node's one Redlock, with its default settings, on the clients that `dial` makes.
 * @param {import("locksim").Node} node
 */
export function connect(node, dial = eachServer) {
  return node.shared("redlock", () => {
    const clients = dial(node.addrs);
    for (const client of clients) node.cleanup(() => client.disconnect());
    return new Redlock(clients);
  });
}

/**
 * Returns a handler that throws `Certain` if every server refused every attempt, and otherwise the error itself.
 * redlock has one error for a refusal and for a server that it could not reach, and only the votes tell them apart.
 * @param {new () => Error} Certain
 * @returns {(error: unknown) => Promise<never>}
 */
export function ifRefused(Certain) {
  return async (error) => {
    const attempts = error instanceof ExecutionError ? error.attempts : [];
    const refusals = await Promise.all(attempts.map(refused));
    throw refusals.length > 0 && refusals.every(Boolean) ? new Certain() : error;
  };
}

/**
 * Does not wait for votes that are still out, since redlock's caller does not.
 * @param {Promise<import("redlock").ExecutionStats>} attempt
 */
async function refused(attempt) {
  const stats = await Promise.race([attempt, undefined]);
  if (!stats || stats.votesFor.size > 0) return false;
  return [...stats.votesAgainst.values()].every((error) => error instanceof ResourceLockedError);
}

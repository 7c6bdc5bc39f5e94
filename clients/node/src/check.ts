import { spawn } from "node:child_process";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { FaultKind } from "./declaration";
import { quote } from "./shell";

/** The part of `node:test`'s context that a check uses. Under another runner, give just a name. */
export interface Test {
  readonly name: string;
  /** Stops the search, as when the test times out. */
  readonly signal?: AbortSignal;
}

/** How to search. What is left out has the default of `simrun run`. */
export interface CheckOptions {
  /** The real servers that the lock talks to, in the order of `node.addrs`. */
  servers: readonly ("redis" | "valkey" | "zookeeper" | "etcd" | "postgres" | "mysql")[];
  /** How Redis or Valkey is laid out. `node.addrs` then has the sentinels, or the cluster's nodes. */
  topology?: "sentinel" | "cluster";
  /** A file of your own settings, in the server's format: one for all the servers, or one for each. */
  serverConfig?: string | URL | readonly (string | URL)[];
  /** The kinds of fault to try. */
  faults?: readonly FaultKind[];
  /** How many cases to run. */
  cases?: number;
  /** The same seed gives the same cases. By default each run has a new one. */
  seed?: number | bigint;
  /** Try every placement of up to this many faults. */
  depth?: number;
  /** The ids of known findings, which do not fail the test. */
  accept?: readonly string[];
  /** Stop at the first broken promise. */
  first?: boolean;
  /** Run on real time. */
  wallClock?: boolean;
  /** How many cases to run at once. The default is one a core. */
  workers?: number;
  /** The folder of saved schedules. The default is `testdata/locksim/` and the test's name. */
  regressions?: string;
  /** Options for the adapter's `node`, such as `["--enable-source-maps"]`. */
  execArgv?: readonly string[];
}

const outcomes: Record<number, string> = {
  1: "the lock broke a promise",
  2: "simrun refused its arguments",
  3: "locksim could not decide",
};

/**
 * Replays the test's saved schedules on the lock in the file `adapter`, and then searches for a new one that breaks it.
 * It rejects with the story if a promise broke, and also if locksim could not decide. Otherwise it resolves to simrun's report.
 * The files of pitfalls, and the search's progress, go to `locksim-out/` and the test's name.
 */
export async function check(test: Test, adapter: string | URL, options: CheckOptions): Promise<string> {
  test.signal?.throwIfAborted();
  const simrun = process.env.LOCKSIM_SIMRUN || "simrun";
  const child = spawn(simrun, runArguments(test, adapter, options));
  // simrun stops when its standard input closes, which also happens if this process is killed.
  const stop = () => child.stdin.destroy();
  test.signal?.addEventListener("abort", stop);
  try {
    const [[status, signal], report, log] = await Promise.all([
      once(child, "close").catch((cause) => Promise.reject(notInstalled(simrun, cause))),
      text(child.stdout),
      text(child.stderr),
    ]);
    if (status === 0) return report;
    const outcome = outcomes[status] ?? `simrun ended with ${signal ?? `status ${status}`}`;
    throw new Error([outcome, report.trimEnd(), log.trimEnd()].filter(Boolean).join("\n\n"));
  } finally {
    test.signal?.removeEventListener("abort", stop);
  }
}

function runArguments(test: Test, adapter: string | URL, options: CheckOptions): string[] {
  const { servers, topology, serverConfig = [], ...search } = options;
  const { faults, cases, seed, depth, accept, first, wallClock, workers, regressions, execArgv, ...unknown } = search;
  const [field] = Object.keys(unknown);
  if (field) throw new TypeError(`check has no option "${field}"`);
  if (!Array.isArray(servers)) throw new TypeError('check needs a list of servers, such as { servers: ["redis"] }');

  const flags = {
    exec: [process.execPath, ...(execArgv ?? []), absolute(adapter)].map(quote).join(" "),
    regressions: regressions ?? join("testdata", "locksim", folderName(test.name)),
    out: join("locksim-out", folderName(test.name)),
    topology,
    faults: faults && (faults.join(",") || "none"),
    cases,
    seed,
    depth,
    accept: accept?.join(",") || undefined,
    first,
    clock: wallClock ? "wall" : undefined,
    workers,
  };
  return [
    "run",
    "--until-stdin-closes",
    ...servers.map((server) => `--server=${server}`),
    ...[serverConfig].flat().map((file) => `--server-config=${absolute(file)}`),
    ...Object.entries(flags).flatMap(([flag, value]) => (value === undefined ? [] : `--${flag}=${value}`)),
  ];
}

function absolute(file: string | URL): string {
  return file instanceof URL ? fileURLToPath(file) : resolve(file);
}

function folderName(test: string): string {
  return test.replace(/[^\p{L}\p{N}_-]+/gu, "-");
}

function notInstalled(simrun: string, cause: Error): Error {
  return new Error(`cannot run ${simrun} (${cause.message}). Download it from
https://github.com/locksim/locksim/releases, or run

    go install github.com/locksim/locksim/cmd/simrun@latest

and put it on PATH, or set LOCKSIM_SIMRUN to its path.`);
}

// These tests give check a script in place of simrun, to see what it passes and how it reads each status.
// Those in examples/node run it with the real one.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { check } from "../dist/index.js";
import { tempDir } from "./driver.mjs";

const redis = { servers: ["redis"] };

async function useSimrun(t, script) {
  process.env.LOCKSIM_SIMRUN = join(tempDir(t), "simrun");
  await writeFile(process.env.LOCKSIM_SIMRUN, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

async function runArguments(t, ...args) {
  await useSimrun(t, `printf '%s\\n' "$@"`);
  return (await check(...args)).trim().split("\n");
}

test("by default only the command, the server and the folders are given", async (t) => {
  const [run, stdin, server, exec, ...rest] = await runArguments(t, { name: "../the orders/lock" }, "a.js", redis);
  assert.deepEqual([run, stdin, server], ["run", "--until-stdin-closes", "--server=redis"]);
  assert.ok(exec.startsWith("--exec=") && exec.includes(resolve("a.js")), exec);
  assert.deepEqual(rest, ["--regressions=testdata/locksim/-the-orders-lock", "--out=locksim-out/-the-orders-lock"]);
});

test("each option is a flag", async (t) => {
  const args = await runArguments(t, t, "a.js", {
    servers: ["redis", "etcd"],
    faults: ["pause", "delay"],
    cases: 5,
    seed: 2n ** 63n,
    depth: 0,
    accept: ["orphan", "lapse"],
    first: true,
    wallClock: true,
    workers: 2,
    regressions: "seeds",
  });
  assert.equal(
    args.filter((arg) => !/^--(exec|out)=/.test(arg)).join(" "),
    "run --until-stdin-closes --server=redis --server=etcd --regressions=seeds --faults=pause,delay --cases=5 " +
      "--seed=9223372036854775808 --depth=0 --accept=orphan,lapse --first=true --clock=wall --workers=2",
  );
  assert.ok((await runArguments(t, t, "a.js", { ...redis, faults: [] })).includes("--faults=none"));
});

test("a topology and each file of settings are flags", async (t) => {
  const given = async (options) =>
    (await runArguments(t, t, "a.js", { ...redis, ...options })).filter((arg) => /^--(topology|server-)/.test(arg));
  const file = `--server-config=${resolve("a.conf")}`;
  assert.deepEqual(await given({ topology: "cluster", serverConfig: "a.conf" }), [file, "--topology=cluster"]);
  assert.deepEqual(await given({ serverConfig: ["a.conf", pathToFileURL("a.conf")] }), [file, file]);
});

test("the adapter's path stays one word in the shell", async (t) => {
  const file = join(tempDir(t), `it's $(a) "lock"; #.js`);
  await writeFile(file, "console.log(process.execArgv.join())");
  const args = await runArguments(t, t, pathToFileURL(file), { ...redis, execArgv: ["--title=a b"] });
  const command = args.find((arg) => arg.startsWith("--exec=")).slice("--exec=".length);
  assert.equal(execFileSync("/bin/sh", ["-c", command], { encoding: "utf8" }), "--title=a b\n");
});

test("a misspelt or missing option is refused", async (t) => {
  await assert.rejects(check(t, "a.js", { ...redis, case: 1 }), /no option "case"/);
  await assert.rejects(check(t, "a.js", {}), /needs a list of servers/);
});

for (const [ending, outcome] of [
  ["exit 1", "the lock broke a promise"],
  ["exit 2", "simrun refused its arguments"],
  ["exit 3", "locksim could not decide"],
  ["kill -KILL $$", "simrun ended with SIGKILL"],
]) {
  test(`${ending} fails with both outputs`, async (t) => {
    await useSimrun(t, `echo story; echo reason >&2; ${ending}`);
    await assert.rejects(check(t, "a.js", redis), { message: `${outcome}\n\nstory\n\nreason` });
  });
}

test("a missing simrun says how to install it", async (t) => {
  process.env.LOCKSIM_SIMRUN = join(tempDir(t), "missing");
  await assert.rejects(check(t, "a.js", redis), /cannot run .*missing.*go install/s);
});

test("the test's signal closes simrun's standard input", async (t) => {
  await useSimrun(t, "cat; echo interrupted; exit 3");
  const controller = new AbortController();
  const checking = check({ name: "a", signal: controller.signal }, "a.js", redis);
  controller.abort();
  await assert.rejects(checking, /interrupted/);
});

test("killing the test's process closes simrun's standard input", async (t) => {
  const [started, ended] = ["started", "ended"].map((name) => join(tempDir(t), name));
  execFileSync("mkfifo", [started, ended]);
  await useSimrun(t, `echo >'${started}'; cat; echo closed >'${ended}'`);
  const source = `import("${new URL("../dist/index.js", import.meta.url)}")
    .then(({ check }) => check({ name: "a" }, "a.js", { servers: ["redis"] }))`;
  const runner = spawn(process.execPath, ["-e", source]);
  await readFile(started);
  runner.kill("SIGKILL");
  assert.equal(await readFile(ended, "utf8"), "closed\n");
});

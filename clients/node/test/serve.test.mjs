import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { open, start, target, writeAdapter } from "./driver.mjs";

const ok = { result: "ok" };

test("the first line declares the lock", async (t) => {
  const before = Date.now();
  const { ready } = await start(
    t,
    `serve(() => {}, { lease: "renewed", ttl: 8000, fineTtl: true, reliableRelease: true, releaseOnce: true, workers: 2,
      permits: 3,
      fence: "tokens", promises: { lease: ["pause"], notice: null }, setup() {} })`,
  );
  const { now, ...declared } = ready;
  assert.ok(before <= now && now <= Date.now());
  assert.deepEqual(declared, {
    event: "ready",
    version: 1,
    name: "orders",
    lease: "renewed",
    ttl: 8000,
    fine_ttl: true,
    reliable_release: true,
    release_once: true,
    workers: 2,
    permits: 3,
    fence: "tokens",
    promises: { lease: ["pause"], notice: null },
    setup: true,
  });
});

test("a misspelt declaration is refused", async (t) => {
  await assert.rejects(start(t, "serve(() => {}, { fineTTL: true })"), /no field "fineTTL"/);
});

test("an adapter that is run by hand says how to run it", (t) => {
  const { status, stderr } = spawnSync(process.execPath, [writeAdapter(t, "serve(() => {})")], { encoding: "utf8" });
  assert.equal(status, 2);
  assert.match(stderr, /simrun run --exec 'node .*orders\.mjs' --server NAME/);
});

test("the adapter exits when its socket closes, whatever is running", async (t) => {
  const adapter = await start(t, "setInterval(() => {}, 1000); serve(() => {})");
  assert.equal((await adapter.end()).status, 0);
});

test("setup and open see the node", async (t) => {
  const adapter = await start(
    t,
    `const show = (node) => console.log(JSON.stringify(node));
    serve((node) => (show(node), { acquire() {}, release() {} }), { setup: show })`,
  );
  assert.deepEqual(await adapter.ask("setup", target), ok);
  assert.deepEqual(await adapter.ask("open", { ...target, name: "é\u2028\n", worker: 3, later: 1 }), {
    ...ok,
    calls: [],
  });
  const node = { addr: target.addr, host: "10.0.0.1", port: 7, addrs: target.addrs, name: "A", ttl: 30000 };
  assert.deepEqual((await adapter.end()).stdout.trim().split("\n").map(JSON.parse), [
    { ...node, worker: 0, lockName: "jobs" },
    { ...node, worker: 3, lockName: "é\u2028\n" },
  ]);
});

test("each request reaches its method, with its timeout", async (t) => {
  const adapter = await open(
    t,
    `serve(() => new class {
      base = 100;
      acquire({ timeout }) { return { token: this.base + timeout } }
      renew() { return { token: 2 } }
      acquireShared() { return { token: 3 } }
      reenter() { return { token: 4 } }
      release() { return false }
    })`,
  );
  assert.deepEqual(adapter.opened.calls, ["renew", "acquire-shared", "reenter"]);
  const tokens = [];
  for (const op of ["acquire", ...adapter.opened.calls]) tokens.push((await adapter.ask(op, { timeout: 5 })).token);
  assert.deepEqual(tokens, ["105", "2", "3", "4"]);
  assert.deepEqual(await adapter.ask("release"), ok);
});

test("a grant keeps all 64 bits, and its lease is in whole milliseconds", async (t) => {
  const adapter = await open(
    t,
    `serve(() => ({
      acquire: () => ({ token: 2n ** 63n - 1n, session: "-9007199254740993", until: 1500.9 }),
      renew: () => ({ until: new Date(2500) }),
      release() {},
    }))`,
  );
  const grant = { token: "9223372036854775807", session: "-9007199254740993", until: 1500, signals: [] };
  assert.deepEqual(await adapter.ask("acquire"), { ...ok, ...grant });
  assert.equal((await adapter.ask("renew")).until, 2500);
});

test("only Busy and NotHeld are certain", async (t) => {
  const adapter = await open(
    t,
    `serve(() => ({
      acquire() { throw new Busy() },
      async renew() { throw new NotHeld() },
      async release() { throw new RangeError("no route") },
    }))`,
  );
  assert.deepEqual(await adapter.ask("acquire"), { result: "busy" });
  assert.deepEqual(await adapter.ask("renew"), { result: "not-held" });
  assert.deepEqual(await adapter.ask("release"), { result: "error", error: "RangeError: no route" });
  assert.match((await adapter.end()).stderr, /^RangeError: no route\n +at .*orders\.mjs:5/);
});

test("false and null are not grants", async (t) => {
  const adapter = await open(t, "serve(() => ({ acquire: () => false, renew: async () => null, release() {} }))");
  assert.match((await adapter.ask("acquire")).error, /acquire returned false/);
  assert.match((await adapter.ask("renew")).error, /renew returned null/);
});

test("what the adapter cannot do is an error", async (t) => {
  const adapter = await open(t, "serve(() => {})");
  assert.match(adapter.opened.error, /open must return an object with acquire and release/);
  assert.match((await adapter.ask("acquire")).error, /unknown handle 1/);
  assert.match((await adapter.ask("dance")).error, /unknown op dance/);
});

test("a loss is reported after its grant, and valid follows it", async (t) => {
  const adapter = await open(
    t,
    `const hold = new AbortController();
    serve(() => ({ acquire: () => ({ lost: hold.signal, valid: () => !hold.signal.aborted }), release: () => hold.abort() }))`,
  );
  const grant = adapter.send("acquire");
  assert.deepEqual((await adapter.next()).signals, ["lost", "valid"]);
  assert.deepEqual(await adapter.ask("valid", { grant }), ok);
  adapter.send("release");
  assert.deepEqual(await adapter.next(), { event: "lost", grant });
  await adapter.next();
  assert.deepEqual(await adapter.ask("valid", { grant }), { result: "not-held" });

  const lostAlready = adapter.send("acquire");
  assert.equal((await adapter.next()).id, lostAlready);
  assert.deepEqual(await adapter.next(), { event: "lost", grant: lostAlready });
});

const waitsForCancel = `serve(() => ({
  acquire: ({ signal }) => new Promise((_, reject) => signal.addEventListener("abort", () => reject(new Busy()))),
  release() {},
}))`;

test("a cancel reaches one of two calls that overlap", async (t) => {
  const adapter = await open(t, waitsForCancel);
  await adapter.ask("open", { ...target, handle: 2 });
  adapter.send("acquire");
  const call = adapter.send("acquire", { handle: 2 });
  adapter.send("cancel", { call });
  assert.deepEqual(await adapter.next(), { id: call, result: "busy" });
  assert.deepEqual(await adapter.ask("release", { handle: 2 }), ok);
});

test("the timeout aborts the signal", async (t) => {
  const adapter = await open(t, waitsForCancel);
  assert.deepEqual(await adapter.ask("acquire", { timeout: 1 }), { result: "busy" });
});

test("a late cancel reaches neither its own call's signal nor the next", async (t) => {
  const adapter = await open(
    t,
    `const signals = [];
    serve(() => ({
      acquire({ signal }) { signals.push(signal) },
      release({ signal }) { console.log([...signals, signal].map((s) => s.aborted).join()) },
    }))`,
  );
  const call = adapter.send("acquire");
  await adapter.next();
  adapter.send("cancel", { call });
  await adapter.ask("release");
  assert.equal((await adapter.end()).stdout, "false,false\n");
});

test("workers share a value within a case, and a failure is not kept", async (t) => {
  const adapter = await open(
    t,
    `let made = 0;
    serve(async (node) => {
      const token = await node.shared("client", () => { if (++made === 1) throw new Error("refused"); return made });
      return { acquire: () => ({ token }), release() {} };
    })`,
  );
  assert.equal(adapter.opened.result, "error");
  const token = async (handle) => {
    await adapter.ask("open", { ...target, handle });
    return (await adapter.ask("acquire", { handle })).token;
  };
  assert.deepEqual([await token(1), await token(2)], ["2", "2"]);
  await adapter.ask("close");
  await adapter.ask("begin", { node: "B", seed: 1 });
  assert.equal(await token(1), "3");
});

test("close runs every clean-up, last in first out, even those of an open that failed", async (t) => {
  const adapter = await open(
    t,
    `serve((node) => {
      node.cleanup(() => console.log("first"));
      node.cleanup(() => { throw new Error("already closed") });
      node.cleanup(async () => console.log(await "last"));
      throw new Error("refused");
    })`,
  );
  assert.deepEqual(await adapter.ask("close"), ok);
  const { stdout, stderr } = await adapter.end();
  assert.equal(stdout, "last\nfirst\n");
  assert.match(stderr, /already closed/);
});

test("close cancels a pending call", async (t) => {
  const adapter = await open(t, waitsForCancel);
  const [call, close] = [adapter.send("acquire"), adapter.send("close")];
  assert.deepEqual(await adapter.next(), { id: call, result: "busy" });
  assert.deepEqual(await adapter.next(), { id: close, ...ok });
});

test("close waits for the case's timers, cleans up after a late open, and ends a call that nothing can resume", async (t) => {
  const adapter = await start(
    t,
    `serve(async (node) => {
      await new Promise((resolve) => node.cleanup(() => setTimeout(resolve, 20)));
      node.cleanup(() => console.log("late"));
      await new Promise(() => {});
    })`,
  );
  const [call, close] = [adapter.send("open", target), adapter.send("close")];
  assert.deepEqual(await adapter.next(), { id: call, result: "error", error: "the case ended" });
  assert.deepEqual(await adapter.next(), { id: close, ...ok });
  assert.deepEqual(await adapter.ask("begin", { node: "A", seed: 1 }), ok);
  assert.equal((await adapter.end()).stdout, "late\n");
});

test("a loss at the end of a case is not reported", async (t) => {
  const adapter = await open(
    t,
    `const hold = new AbortController();
    serve((node) => (node.cleanup(() => hold.abort()), { acquire: () => ({ lost: hold.signal }), release() {} }))`,
  );
  await adapter.ask("acquire");
  assert.deepEqual(await adapter.ask("close"), ok);
});

test("Math.random depends only on the seed, and is uniform", async (t) => {
  const adapter = await start(t, "serve(() => console.log(JSON.stringify(Array.from({ length: 1000 }, Math.random))))");
  for (const seed of [7, 8, 7]) {
    await adapter.ask("close");
    await adapter.ask("begin", { node: "A", seed });
    await adapter.ask("open", target);
  }
  const [first, other, again] = (await adapter.end()).stdout.trim().split("\n").map(JSON.parse);
  assert.deepEqual(again, first);
  assert.equal(new Set([...first, ...other]).size, 2000);
  const tenths = Array.from({ length: 10 }, (_, tenth) => first.filter((x) => Math.floor(x * 10) === tenth).length);
  assert.ok(
    tenths.every((count) => count > 60 && count < 140),
    String(tenths),
  );
});

import assert from "node:assert/strict";
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { createServer } from "node:net";
import { test } from "node:test";
import { start, target } from "./driver.mjs";

// Each call sends a byte, sends nothing more, and waits for ever. A reply is reported as a loss of the grant of `renew`.
const source = `import { connect } from "node:net";
  serve((node) => {
    const socket = connect(node.port, node.host);
    const replied = new AbortController();
    socket.on("data", () => replied.abort());
    async function request() { await null; socket.write("x"); console.log("sent"); await new Promise(() => {}) }
    return { async acquire() { await request() }, release: () => new Promise(() => {}), renew: () => ({ lost: replied.signal }) };
  })`;

/** Returns once the server has the request of an acquire. */
async function pendingAcquire(t, source, execArgv) {
  const server = createServer().listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const connected = once(server, "connection");
  const adapter = await start(t, source, execArgv);
  await adapter.ask("open", { ...target, addr: `127.0.0.1:${server.address().port}` });
  await adapter.ask("renew");
  const call = adapter.send("acquire");
  const [peer] = await connected;
  t.after(() => peer.destroy());
  await once(peer, "data");
  return { adapter, call, peer };
}

test("a call waits where it wrote, until the reply comes", async (t) => {
  const { adapter, call, peer } = await pendingAcquire(t, source);
  const file = realpathSync(adapter.file);
  assert.deepEqual((await adapter.ask("stack", { call })).frames, [
    { function: "request", place: `${file}:7`, library: false },
    { function: "Object.acquire", place: `${file}:8`, library: false },
  ]);
  const silent = adapter.send("release");
  assert.deepEqual((await adapter.ask("stack", { call: silent })).frames, []);

  peer.write("y");
  assert.equal((await adapter.next()).event, "lost");
  assert.deepEqual((await adapter.ask("stack", { call })).frames, []);
});

test("a frame follows its source map", async (t) => {
  const map = { version: 3, sources: ["file:///src/orders.ts"], names: [], mappings: ";;;;;;AAEA;AACA" };
  const url = `data:application/json;base64,${Buffer.from(JSON.stringify(map)).toString("base64")}`;
  const mapped = `${source}\n//# ${"sourceMappingURL"}=${url}`;
  const { adapter, call } = await pendingAcquire(t, mapped, ["--enable-source-maps"]);
  const { frames } = await adapter.ask("stack", { call });
  assert.deepEqual(
    frames.map((frame) => frame.place),
    ["/src/orders.ts:3", "/src/orders.ts:4"],
  );
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./driver.mjs";

const adapt = (t, withLock) => open(t, `serve((node) => fromCallback(node, ${withLock}))`);

test("body lasts from acquire to release, which gives the callback's outcome", async (t) => {
  const adapter = await adapt(
    t,
    "async (body, { timeout }) => { await body({ token: timeout }); throw 'unlock failed' }",
  );
  assert.equal((await adapter.ask("acquire", { timeout: 9 })).token, "9");
  assert.deepEqual(await adapter.ask("release"), { result: "error", error: "unlock failed" });
  assert.deepEqual(await adapter.ask("release"), { result: "not-held" });
});

test("an error before body is the acquire's", async (t) => {
  const adapter = await adapt(t, "() => { throw new Busy() }");
  assert.deepEqual(await adapter.ask("acquire"), { result: "busy" });
});

test("a callback that never calls body grants nothing", async (t) => {
  const adapter = await adapt(t, "async () => {}");
  assert.match((await adapter.ask("acquire")).error, /without calling body/);
});

test("the end of the case ends body", async (t) => {
  const adapter = await adapt(t, "async (body) => { await body(); console.log('ended') }");
  await adapter.ask("acquire");
  await adapter.ask("close");
  assert.equal((await adapter.end()).stdout, "ended\n");
});

test("a body that starts after the end of the case ends at once", async (t) => {
  const adapter = await adapt(
    t,
    `async (body, { signal }) => {
      if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
      await new Promise(setImmediate);
      await body();
      console.log("ended");
    }`,
  );
  adapter.send("acquire");
  const close = adapter.send("close");
  await adapter.next();
  assert.equal((await adapter.next()).id, close);
  assert.equal((await adapter.end()).stdout, "ended\n");
});

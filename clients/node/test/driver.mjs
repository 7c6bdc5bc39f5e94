import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const entry = new URL("../dist/index.js", import.meta.url);

export const target = { addr: "10.0.0.1:7", addrs: ["10.0.0.1:7", "10.0.0.2:8"], name: "jobs", ttl: 30000 };

export function tempDir(t) {
  const dir = mkdtempSync(join(tmpdir(), "locksim-"));
  t.after(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Writes an adapter whose code is `source`, starting on line 2. */
export function writeAdapter(t, source) {
  const file = join(tempDir(t), "orders.mjs");
  writeFileSync(file, `import { Busy, NotHeld, fromCallback, serve } from "${entry}";\n${source}`);
  return file;
}

/** Starts an adapter, and plays simrun's side of the protocol as far as `begin`. */
export async function start(t, source, execArgv = []) {
  const file = writeAdapter(t, source);
  const child = spawn(process.execPath, [...execArgv, file], { stdio: ["ignore", "pipe", "pipe", "pipe"] });
  t.after(() => child.kill());
  const socket = child.stdio[3];
  const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
  const ended = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
  let id = 0;
  const adapter = {
    file,
    send(op, fields) {
      socket.write(`${JSON.stringify({ id: ++id, op, handle: 1, timeout: 2 ** 30, ...fields })}\n`);
      return id;
    },
    async next() {
      const { value, done } = await lines.next();
      if (done) throw new Error(`the adapter exited: ${(await ended)[2]}`);
      return JSON.parse(value);
    },
    /** Returns the next message, which must answer this request, without its id. */
    async ask(op, fields) {
      const asked = adapter.send(op, fields);
      const { id, ...answer } = await adapter.next();
      if (id !== asked) throw new Error(`${op} was followed by ${JSON.stringify({ id, ...answer })}`);
      return answer;
    },
    /** Closes the socket, and returns the exit status and the output. */
    async end() {
      socket.end();
      const [[status], stdout, stderr] = await ended;
      return { status, stdout, stderr };
    },
  };
  adapter.ready = await adapter.next();
  await adapter.ask("begin", { node: "A", seed: 1 });
  return adapter;
}

/** Like start, and opens handle 1. */
export async function open(t, source, execArgv) {
  const adapter = await start(t, source, execArgv);
  adapter.opened = await adapter.ask("open", target);
  return adapter;
}

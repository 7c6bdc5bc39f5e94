import { once } from "node:events";
import { fstatSync } from "node:fs";
import { Socket } from "node:net";
import { parse } from "node:path";
import { type Adapter, Case } from "./case";
import { type Declaration, ready } from "./declaration";
import { ok, type Request } from "./messages";
import { seedRandom } from "./random";
import { quote } from "./shell";
import { CallStack } from "./stack";

const descriptor = 3;

/**
 * Runs this process as an adapter, until simrun closes its socket.
 * `open` makes a handle, once for each worker and lock name in each case. It is tried again if it throws.
 */
export function serve(open: Adapter["open"], declaration: Declaration = {}): void {
  const script = process.argv[1] ?? "adapter.js";
  const greeting = ready({ name: parse(script).name, ...declaration });
  const socket = connect(script);
  const send = (message: object) => socket.write(`${JSON.stringify(message)}\n`);
  const adapter = { open, setup: declaration.setup };
  let current: Case;

  async function close(id: number): Promise<void> {
    await current.close();
    await idle(socket);
    current.abandon();
    send({ id, ...ok });
  }

  function receive(request: Request): unknown {
    switch (request.op) {
      case "begin":
        seedRandom(request.seed);
        current = new Case(adapter, request.node, send);
        return send({ id: request.id, ...ok });
      case "cancel":
        return current.cancel(request.call);
      case "stack":
        return send({ id: request.id, ...current.stack(request.call) });
      case "close":
        return close(request.id);
      default:
        return current.call(request);
    }
  }

  CallStack.watchSockets();
  onLine(socket, (line) => receive(JSON.parse(line)));
  socket.on("end", () => process.exit());
  send(greeting);
}

function connect(script: string): Socket {
  // Node opens descriptors of its own, so this one exists even if nobody passed it.
  if (!fstatSync(descriptor).isSocket()) {
    console.error(`This is a locksim adapter. Run it with check() in a test, or with:

    simrun run --exec ${quote(`node ${quote(script)}`)} --server NAME`);
    process.exit(2);
  }
  return new Socket({ fd: descriptor });
}

/** Splits at "\n" alone. `node:readline` also splits at U+2028, which JSON allows in a string. */
function onLine(socket: Socket, listener: (line: string) => void): void {
  let partial = "";
  socket.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = (partial + chunk).split("\n");
    partial = lines.pop() ?? "";
    for (const line of lines) listener(line);
  });
}

/** Resolves when nothing but `socket` keeps the process alive, so that no timer or connection of one case runs on in the next. */
async function idle(socket: Socket): Promise<void> {
  socket.unref();
  await once(process, "beforeExit");
  socket.ref();
}

import { AsyncLocalStorage } from "node:async_hooks";
import { findSourceMap } from "node:module";
import { Socket } from "node:net";
import { sep } from "node:path";
import { fileURLToPath } from "node:url";

export interface Frame {
  function: string;
  place: string;
  library: boolean;
}

const running = new AsyncLocalStorage<CallStack>();

/**
 * Where a pending call waits. A promise has no stack, so this is the stack of the call's latest
 * write to a socket, for as long as that socket is open and has read nothing since.
 */
export class CallStack {
  #write?: { socket: Socket; bytesRead: number; sites: NodeJS.CallSite[] };

  /** Has each write to a socket recorded by the call that it descends from. Standard output and error, which have an `fd`, are left out. */
  static watchSockets(): void {
    const write = Socket.prototype.write;
    Socket.prototype.write = function (this: Socket, ...args: unknown[]): boolean {
      const stack = running.getStore();
      if (stack && !("fd" in this)) stack.#write = { socket: this, bytesRead: this.bytesRead, sites: callSites() };
      return Reflect.apply(write, this, args);
    };
  }

  /** Runs `call`. The writes of all that it starts count as its own. */
  run<T>(call: () => T): T {
    return running.run(this, call);
  }

  /** Returns the frames, innermost first, without those of Node and of this package. */
  frames(): Frame[] {
    if (!this.#write) return [];
    const { socket, bytesRead, sites } = this.#write;
    if (socket.destroyed || socket.bytesRead !== bytesRead) return [];
    return sites.flatMap((site) => frame(site) ?? []);
  }
}

function callSites(): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const trace = { stack: [] };
  Object.assign(Error, { prepareStackTrace: (_: Error, sites: NodeJS.CallSite[]) => sites, stackTraceLimit: 32 });
  Error.captureStackTrace(trace, callSites);
  const sites = trace.stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites;
}

function frame(site: NodeJS.CallSite): Frame | undefined {
  const script = site.getFileName();
  if (!script || script.startsWith("node:") || script.startsWith(__dirname + sep)) return undefined;
  const { source, line } = original(script, site.getLineNumber() ?? 1, site.getColumnNumber() ?? 1);
  return {
    function: [site.getTypeName(), site.getFunctionName() ?? "<anonymous>"].filter(Boolean).join("."),
    place: `${source.startsWith("file:") ? fileURLToPath(source) : source}:${line}`,
    library: script.includes("/node_modules/"),
  };
}

/** Follows the script's source map, if Node has loaded one. */
function original(script: string, line: number, column: number): { source: string; line: number } {
  const entry = findSourceMap(script)?.findEntry(line - 1, column - 1);
  if (entry && "originalSource" in entry) return { source: entry.originalSource, line: entry.originalLine + 1 };
  return { source: script, line };
}

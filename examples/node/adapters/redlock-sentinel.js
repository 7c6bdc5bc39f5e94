// redlock's calls, on the primary that ioredis learns of from the sentinels. Run it with --topology sentinel.
import { Redis } from "ioredis";
import { serveCalls } from "./redlock-calls.js";
import { hostAndPort } from "./redlock-client.js";

// Without failoverDetector, ioredis stays with an old primary for as long as that keeps the connection open.
serveCalls((addrs) => [new Redis({ name: "mymaster", sentinels: addrs.map(hostAndPort), failoverDetector: true })]);

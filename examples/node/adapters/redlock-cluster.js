// redlock's calls, on the primary that ioredis finds for the key's slot. Run it with --topology cluster.
import { Cluster } from "ioredis";
import { serveCalls } from "./redlock-calls.js";
import { hostAndPort } from "./redlock-client.js";

serveCalls((addrs) => [new Cluster(addrs.map(hostAndPort))]);

// redlock's acquire, extend and release, on independent servers.
import { serveCalls } from "./redlock-calls.js";

serveCalls();

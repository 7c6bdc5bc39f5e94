export { fromCallback } from "./callback";
export { type CheckOptions, check, type Test } from "./check";
export type { Declaration, FaultKind, Property } from "./declaration";
export { Busy, type Call, type Grant, type Lock, NotHeld } from "./lock";
export type { Node } from "./node";
export { serve } from "./serve";

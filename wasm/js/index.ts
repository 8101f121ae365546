export { init, initSync } from "./engine.js";
export { DataError } from "./errors.js";
export type { Filters } from "./filters.js";
export type { Data, ReadOptions } from "./input.js";
export { type Log, type OpenOptions, open } from "./log.js";
export type * from "./types.js";

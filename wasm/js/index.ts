export { type BuildOptions, build, type NewBatch, type NewRecord } from "./build.js";
export * from "./compat.js";
export * from "./convert.js";
export { init, initSync } from "./engine.js";
export { DataError, RefusalError } from "./errors.js";
export type { Filters } from "./filters.js";
export type { Data, ReadOptions } from "./input.js";
export { type Log, type OpenOptions, open } from "./log.js";
export type * from "./types.js";

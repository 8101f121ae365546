export { type BuildOptions, build, type NewBatch, type NewRecord } from "./build.js";
export type * from "./capture.js";
export * from "./compat.js";
export * from "./convert.js";
export { type CsvOptions, csv } from "./csv.js";
export type { DecodeOptions, PayloadOptions } from "./decoding.js";
export * from "./directory.js";
export type * from "./directory-types.js";
export * from "./dump-log.js";
export { init, initSync } from "./engine.js";
export { DataError, RefusalError } from "./errors.js";
export type { Filters, Isolation, PartitionChoice, View } from "./filters.js";
export type { Data, LazyData, ReadOptions } from "./input.js";
export { type Log, type OpenOptions, open, type ScanOptions, type Watched } from "./log.js";
export type * from "./partition-types.js";
export type * from "./payload-types.js";
export { decode, explain } from "./payloads.js";
export type { FolderFile, Identity, RecogniseOptions, Source } from "./recognise.js";
export * from "./reframe.js";
export {
  type RegistrySchema,
  type SchemaFile,
  type SchemaInfo,
  type SchemaSource,
  Schemas,
} from "./schemas.js";
export type * from "./shape.js";
export type * from "./types.js";

export type { Watched } from "./asking.js";
export { type BuildOptions, build, type NewBatch, type NewRecord } from "./build.js";
export { type EncodeOptions, encode } from "./encode.js";
export { init, initSync } from "./engine.js";
export { DataError, RefusalError } from "./errors.js";
export type {
  Filters,
  GroupsOptions,
  Isolation,
  PartitionChoice,
  Time as Moment,
  View,
} from "./generated/options.js";
export type * from "./generated/reports.js";
export type {
  DecodeOptions,
  PayloadOptions,
  RecogniseOptions,
  RecogniseOptions as ReadOptions,
} from "./handle.js";
export type * from "./log.js";
export { groups, open, verify } from "./log.js";
export * from "./questions.js";
export {
  type RegistrySchema,
  type SchemaFile,
  type SchemaSource,
  Schemas,
} from "./schemas.js";
export type { Data, FolderFile, LazyData, Source } from "./source.js";
export type {
  Batch,
  BatchHeader,
  Field,
  LogRecord,
  Magic,
  OnError,
  Payload,
  Report,
} from "./types.js";
export * from "./writing.js";

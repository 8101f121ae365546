import { fullEngine } from "./engine.js";
import { boolean, type Check, checkOptions, count, string, strings } from "./options.js";
import { type FolderFile, filesOf } from "./recognise.js";
import { itemsOfScan } from "./scan.js";

/** The flags of `kafka-dump-log.sh`. */
export interface DumpLogOptions {
  /** The paths to dump. By default those of all the files. */
  files?: string | readonly string[];
  deepIteration?: boolean;
  printDataLog?: boolean;
  skipRecordMetadata?: boolean;
  maxBytes?: number;
  verifyIndexOnly?: boolean;
  indexSanityCheck?: boolean;
  offsetsDecoder?: boolean;
  transactionLogDecoder?: boolean;
  /** As in the tool, this shows secrets. */
  clusterMetadataDecoder?: boolean;
  keyDecoderClass?: string;
  valueDecoderClass?: string;
}

/** The next part of what the tool writes to standard output, and to standard error. */
export interface Printed {
  output: string;
  errors: string;
}

const CHECKS = {
  files: strings,
  deepIteration: boolean,
  printDataLog: boolean,
  skipRecordMetadata: boolean,
  maxBytes: count,
  verifyIndexOnly: boolean,
  indexSanityCheck: boolean,
  offsetsDecoder: boolean,
  transactionLogDecoder: boolean,
  clusterMetadataDecoder: boolean,
  keyDecoderClass: string,
  valueDecoderClass: string,
} satisfies Record<keyof DumpLogOptions, Check<unknown>>;

/**
 * What `kafka-dump-log.sh` 3.8 prints. An index needs its segment among `source`. Damage that stops
 * the tool throws a `DataError`.
 */
export function dumpLog(
  source: FolderFile | readonly FolderFile[],
  options?: DumpLogOptions,
): IterableIterator<Printed> {
  const inputs = filesOf([source].flat(), "source");
  const { files = inputs.map((it) => it.name), ...flags } = checkOptions(options, CHECKS);
  const start = () => fullEngine("dumpLog").dump_log(inputs, files.join(), flags);
  return itemsOfScan(start, (printed: Printed) => [printed], { onError: "throw" });
}

/** The real kafkajs client's encoder and decoder, without a broker. */

import { decompress as unzstd } from "fzstd";
import kafkajs from "kafkajs";
import Decoder from "kafkajs/src/protocol/decoder.js";
import encodeRecord from "kafkajs/src/protocol/recordBatch/record/v0/index.js";
import batchEncoder from "kafkajs/src/protocol/recordBatch/v0/index.js";
import decodeMessages from "kafkajs/src/protocol/requests/fetch/v4/decodeMessages.js";
import snappy from "kafkajs-snappy";
import lz4 from "lz4js";

const BATCH_RECORDS = 500;

// kafkajs itself has only gzip. Its lz4 and zstd plug-ins need a C++ build, so libraries in plain
// JavaScript stand in for them.
const { CompressionCodecs, CompressionTypes } = kafkajs;
const codec = (decompress) => () => ({
  decompress: async (bytes) => Buffer.from(decompress(bytes)),
});
CompressionCodecs[CompressionTypes.Snappy] = snappy;
CompressionCodecs[CompressionTypes.LZ4] = codec(lz4.decompress);
CompressionCodecs[CompressionTypes.ZSTD] = codec(unzstd);

/** The messages that kafkajs makes of these bytes in a fetch response. */
export function consume(bytes) {
  const size = Buffer.alloc(4);
  size.writeInt32BE(bytes.length);
  return decodeMessages(new Decoder(Buffer.concat([size, bytes])));
}

/** Magic 2 batches with offsets from 0. */
export async function segmentOf(messages) {
  const batches = [];
  for (let firstOffset = 0; firstOffset < messages.length; firstOffset += BATCH_RECORDS) {
    const records = messages
      .slice(firstOffset, firstOffset + BATCH_RECORDS)
      .map((message, offsetDelta) => encodeRecord({ ...message, offsetDelta }));
    const lastOffsetDelta = records.length - 1;
    batches.push(
      (await batchEncoder.RecordBatch({ firstOffset, lastOffsetDelta, records })).buffer,
    );
  }
  return Buffer.concat(batches);
}

/** All that the page can ask. Each takes the opened input, arguments, and a way to tell progress. */

export { audit, compareCopy } from "./audit.ts";
export { connections, requests } from "./capture.ts";
export { countBy, fieldNames } from "./columns.ts";
export { groupHistory, groups, lostRecords, replicas, salvage, verify } from "./directory.ts";
export { fields } from "./fields.ts";
export { identify, inspect, parseTime, unpack } from "./input.ts";
export { locate } from "./locate.ts";
export { lone, wholeLone } from "./lone.ts";
export { askRegistry } from "./registry.ts";
export { batches, record, records, wholePart } from "./rows.ts";
export { areSchemas, checkSchemas, listSchemas, neededSchemas } from "./schemas.ts";
export { help, index, survey } from "./survey.ts";
export { compare, compatibility, convertAll, exportRecords, matrix, repair } from "./writing.ts";

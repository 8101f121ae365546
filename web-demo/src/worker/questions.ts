/** All that the page can ask. Each takes the opened input, arguments, and a way to tell progress. */

export { connections, requests } from "./capture.ts";
export { groupHistory, groups, replicas, salvage, verify } from "./directory.ts";
export { fields } from "./fields.ts";
export { askRegistry } from "./registry.ts";
export { batches, locate, record, records } from "./rows.ts";
export {
  checkSchemas,
  identify,
  index,
  inspect,
  listSchemas,
  lone,
  parseTime,
  survey,
} from "./surveys.ts";
export { compare, compatibility, convertAll, exportRecords, matrix, repair } from "./writing.ts";

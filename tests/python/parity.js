// Answers a JSON list of [command, file, options] with the npm package, one line for each.

import { readFileSync } from "node:fs";
import * as rs from "recordscope";
import { plain } from "./parity-json.js";

const commands = {
  inspect: (data) => rs.open(data).inspect(),
  bytes: (data) => Array.from(rs.open(data).bytes(), ({ bytes: _, ...field }) => field),
  compat: rs.compat,
  explain(data, { as, schemas, ...options }) {
    const source = as === "payload" ? data : rs.open(data);
    return rs.explain(source, { ...options, schemas: readFileSync(schemas) });
  },
  convert(data, options) {
    try {
      const answer = {};
      answer.bytes = rs.convert(data, {
        ...options,
        onReport: (report) => {
          answer.report = report;
        },
      });
      return answer;
    } catch (error) {
      if (!(error instanceof rs.RefusalError)) throw error;
      return { refusal: error.finding };
    }
  },
};

await rs.init();
for (const [command, file, options] of JSON.parse(readFileSync(0, "utf8"))) {
  console.log(
    JSON.stringify(commands[command](new Uint8Array(readFileSync(file)), options), plain),
  );
}

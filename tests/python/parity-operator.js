// Answers [command, paths, flags] with the npm package, in the lines of the command's `--json`.

import { readFileSync } from "node:fs";
import * as rs from "recordscope";
import { fromDisk } from "recordscope/node";
import { plain } from "./parity-json.js";

const each = (log, { topic, partition, ...options }, ask) =>
  log.partitions({ topic, partition }).flatMap((it) => ask(it, options));

const commands = {
  inspect: ([log]) => [log.inspect()],
  bytes: ([log], options) => Array.from(log.bytes(options), ({ bytes: _, ...field }) => field),
  requests: ([log], { errors, ...filters }) => log.requests({ errorsOnly: errors, ...filters }),
  verify: (logs, options) => rs.verify(logs, options).findings,
  offsets: ([log], flags) => each(log, flags, (it, options) => it.offsets(options)),
  epochs: ([log], flags) => each(log, flags, (it, options) => it.epochs(options).epochs),
  transactions: ([log], flags) => each(log, flags, (it) => it.transactions()),
  diff: ([leader, follower], flags) =>
    each(leader, flags, (it) => {
      const { topic, partition } = it.identity;
      return rs.diff(it, follower, { topic, partition });
    }),
  groups(logs, { members, ...options }) {
    const report = rs.groups(logs, options);
    return report[members ? "groups" : options.history ? "history" : "offsets"];
  },
};

await rs.init();
const [command, paths, flags] = JSON.parse(readFileSync(0, "utf8"));
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const options = Object.fromEntries(Object.entries(flags).map(([name, it]) => [camel(name), it]));
const logs = paths.map((path) => rs.open(fromDisk(path)));
for (const line of commands[command](logs, options)) console.log(JSON.stringify(line, plain));

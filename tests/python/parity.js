// Answers a JSON list of cases with the npm package, one line for each. parity_answers.py
// describes the answers.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import * as rs from "recordscope";
import { fromDisk } from "recordscope/node";

const LISTINGS = ["records", "decoded", "values", "batches", "requests", "csv", "count"];
const RENAMED = { errors: "errorsOnly", slower_than: "minLatencyMs", group: "groups" };
/** The paths of objects whose keys are data, and so are listed as `*`. */
const KEYED_BY_DATA = /\.(key|value|outline\.fields)\b|\.(headers|errors)$/;

const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const pair = (text) => text.split(/=(.*)/, 2);

function schemasAt(path) {
  if (statSync(path).isDirectory()) return readdirSync(path).map((it) => schemasAt(join(path, it)));
  return { name: path, text: readFileSync(path, "utf8") };
}

/** Replaying a `_schemas` segment takes longer than the case does. */
const replayed = new Map();

function sharedSchemas(path) {
  if (!replayed.has(path)) replayed.set(path, new rs.Schemas(readFileSync(path)));
  return replayed.get(path);
}

/** The table's options as JavaScript spells them. */
function spelled(given) {
  const options = {};
  const addSchemas = (path) => {
    options.schemas = [...(options.schemas ?? []), schemasAt(path)];
  };
  for (const [name, value] of Object.entries(given)) {
    if (name === "schemas" && value.endsWith(".log")) options.schemas = sharedSchemas(value);
    else if (name === "schemas") addSchemas(value);
    else if (name.endsWith("_schema")) {
      addSchemas(value);
      options[camel(name)] = value;
    } else if (name === "header") {
      const [header, text = true] = pair(value);
      options.headers = { [header]: text };
    } else if (name === "with_header") {
      const [header, text] = pair(value);
      options.headers = [[header, Buffer.from(text, "base64")]];
    } else if (name === "map" || name === "topic_config") {
      options[camel(name)] = Object.fromEntries([pair(value)]);
    } else if (name === "skip_damage") options.onError = "skip";
    else if (name === "as") options.as = value.split(",");
    else if (/^\d{4}-\d\d-\d\dT/.test(value)) options[camel(name)] = new Date(value);
    else options[RENAMED[name] ?? camel(name)] = value;
  }
  return options;
}

function sourceOf({ path, form }) {
  if (form === "path") return fromDisk(path);
  return form === "text" ? readFileSync(path, "utf8") : new Uint8Array(readFileSync(path));
}

/** The paths and types of the integers that the package has returned for the current case. */
const types = new Set();

function noted(value, path = "") {
  if (typeof value === "bigint" || Number.isInteger(value)) {
    types.add(`${path || "."} ${typeof value}`);
  } else if (Array.isArray(value)) {
    for (const item of value) noted(item, `${path}[]`);
  } else if (value && typeof value === "object" && !ArrayBuffer.isView(value)) {
    const isData = KEYED_BY_DATA.test(path);
    for (const [name, field] of Object.entries(value)) {
      noted(field, isData ? `${path.replace(/\.\*.*/, "")}.*` : `${path}.${name}`);
    }
  }
  return value;
}

const listed = (items) => Array.from(items, (item) => noted(item));
const report = (value) => ({ lines: [noted(value)] });

/** The records of a single segment have their place only in the log's identity. */
function placed(log, items) {
  const { topic, partition } = log.identity;
  return listed(items).map((item) => ({ topic, partition, ...item }));
}

/** JavaScript answers for one partition at a time. */
function eachPartition(log, { topic, partition, ...options }, ask) {
  const logs = log.partitions({ topic, partition });
  if (logs.length > 1) return logs.map((it) => noted(ask(it, options)));
  return [noted(ask(log, { topic, partition, ...options }))];
}

function written(write, source, options) {
  const lines = [];
  const output = write(source, { ...options, onReport: (it) => lines.push(noted(it)) });
  return { lines, output };
}

// `log` is the first input, opened. `given` is the same, but unopened where the call can take that.
const commands = {
  inspect: ({ log }, options) => report(log().inspect(options)),
  records: ({ log }, options) => ({ lines: placed(log(), log().records(options)) }),
  decoded: ({ log }, options) => ({ lines: listed(log().decoded(options)) }),
  values: ({ log }, options) => ({ lines: [...log().decoded(options)] }),
  batches: ({ log }, options) => ({ lines: listed(log().batches(options)) }),
  requests: ({ log }, options) => ({ lines: listed(log().requests(options)) }),
  audit: ({ log }, options) => report(log().audit(options)),
  count: ({ log }, options) => ({ lines: listed(log().count(options).groups) }),
  csv: ({ log }, options) => ({ output: [...rs.csv(log(), options)].join("") }),
  bytes: ({ log }, options) => ({
    lines: listed(log().bytes(options)).map(({ bytes: _, ...field }) => field),
  }),
  explain: ({ lone, log }, options) => report(rs.explain(lone ?? log(), options)),
  decode({ lone }, options) {
    try {
      return { lines: [noted({ value: rs.decode(lone, options) }).value] };
    } catch (error) {
      if (error instanceof rs.DataError) return { refusal: error.finding.code };
      throw error;
    }
  },
  reframe: ({ lone, log }, options) => written(rs.reframe, lone ?? log(), options),
  convert: ({ given }, options) => written(rs.convert, given(), options),
  // `records -o` always goes on past damage.
  cut: ({ given }, options) => written(rs.cut, given(), { ...options, onError: "skip" }),
  compat: ({ given }, options) => report(rs.compat(given(), options)),
  offsets: ({ log }, options) => ({
    lines: eachPartition(log(), options, (it, rest) => it.offsets(rest)),
  }),
  epochs: ({ log }, options) => ({
    lines: eachPartition(log(), options, (it, rest) => it.epochs(rest)).flatMap((it) => it.epochs),
  }),
  transactions: ({ log }, options) => ({
    lines: eachPartition(log(), options, (it, rest) => it.transactions(rest)),
  }),
  diff({ logs }, options) {
    const [leader, follower] = logs();
    if (options.content) return report(rs.diff(leader, follower, options));
    const ask = (it, rest) => {
      const { topic, partition } = it.identity;
      return rs.diff(it, follower, it === leader ? rest : { ...rest, topic, partition });
    };
    return { lines: eachPartition(leader, options, ask) };
  },
  groups({ logs }, { members, rewinds, ...options }) {
    const all = noted(rs.groups(logs(), rewinds ? { ...options, history: true } : options));
    if (rewinds) return { lines: all.history.filter((event) => event.rewind) };
    return { lines: all[members ? "groups" : options.history ? "history" : "offsets"] };
  },
  verify: ({ logs }, options) => ({ lines: noted(rs.verify(logs(), options)).findings }),
  salvage({ given }, options) {
    const output = {};
    const onChunk = (bytes, file) => {
      output[file] = Buffer.concat([output[file] ?? Buffer.of(), bytes]);
    };
    const done = noted(rs.salvage(given(), { ...options, onChunk }));
    return done.refused ? { refusal: done.findings.at(-1) } : { lines: [done], output };
  },
  "dump-log"({ inputs: [{ path }] }, options) {
    // An index needs its segment, and the tool prints each path as it was given.
    const beside = readdirSync(dirname(path)).map((name) => join(dirname(path), name));
    const files = beside.filter((it) => it === path || it === path.replace(/\w+$/, "log"));
    const source = files.map((it) => ({ path: it, data: readFileSync(it) }));
    const printed = Array.from(rs.dumpLog(source, { ...options, files: path }), (it) => it.output);
    return { output: printed.join("") };
  },
};

function call(command, inputs, opening, options, handling) {
  const opens = Object.keys(opening).length > 0;
  const logs = () => inputs.map((it) => rs.open(sourceOf(it), { ...opening, ...handling }));
  const log = () => logs()[0];
  const given = () => (opens ? log() : sourceOf(inputs[0]));
  const lone = inputs[0].lone && !opens ? sourceOf(inputs[0]) : undefined;
  return commands[command]({ inputs, logs, log, given, lone }, options);
}

function answer(command, inputs, opening, options) {
  const ask = (handling) => call(command, inputs, spelled(opening), spelled(options), handling);
  if (!LISTINGS.includes(command)) return ask();
  try {
    const warnings = [];
    return { ...ask({ onWarning: (finding) => warnings.push(finding) }), warnings };
  } catch (error) {
    if (!(error instanceof rs.DataError) || error instanceof rs.RefusalError) throw error;
    return { ...ask({ onError: "skip" }), damage: error.finding };
  }
}

function failure(error) {
  if (error instanceof rs.RefusalError) return { refusal: error.finding };
  // Damage is no wrong usage, and nor is a panic in the engine.
  const isUsage = !(error instanceof rs.DataError || error instanceof WebAssembly.RuntimeError);
  return { [isUsage ? "wrong" : "crash"]: `${error}` };
}

/** JSON.stringify cannot write a bigint as a number, so it goes in a wrapper. */
function plain(name, value) {
  if (typeof value === "bigint") return { $bigint: `${value}` };
  // A Buffer has been through its `toJSON` by now.
  return this[name] instanceof Uint8Array ? Buffer.from(this[name]).toString("base64") : value;
}

await rs.init();
process.removeAllListeners("warning");
for (const question of JSON.parse(readFileSync(0, "utf8"))) {
  types.clear();
  let result;
  try {
    result = answer(...question);
  } catch (error) {
    result = failure(error);
  }
  noted({ finding: result.refusal ?? result.damage });
  for (const finding of result.warnings ?? []) noted({ finding });
  console.log(JSON.stringify({ ...result, types: [...types] }, plain));
}

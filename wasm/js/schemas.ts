import type { SchemaSet } from "../generated/engine.js";
import { asBytes, checkFields, isKind, string, wrongType } from "./checks.js";
import { engine } from "./engine.js";
import type { Finding, SchemaId, SchemaInfo } from "./generated/reports.js";
import { parseExactly, withBigints } from "./json.js";
import { type Data, partsOf } from "./source.js";

/** A schema as a registry's REST API gives it. The answer to `/schemas/ids/N` lacks `id`: add it. */
export interface RegistrySchema {
  /** For Protobuf, `.proto` text or a descriptor in base64. */
  schema: string;
  /** `AVRO` (the default), `PROTOBUF` or `JSON`. */
  schemaType?: string;
  id?: number;
  /** Apicurio's other numbering. */
  globalId?: number;
  guid?: string;
  /** Outside the default context, `:.context:subject`. */
  subject?: string;
  version?: number;
  references?: readonly { name: string; subject: string; version: number }[];
}

/** An `.avsc`, `.proto` or `.json` file. `7.avsc` has the id 7; `orders-value.avsc` is that subject. */
export interface SchemaFile {
  /** Its name or path, which imports are matched against. */
  name: string;
  text: string;
}

/** A string is the text of a schema or of a registry's answer. Bytes are a segment of `_schemas`. */
export type SchemaSource = RegistrySchema | SchemaFile | string | Data | readonly SchemaSource[];

/** Schemas for any number of calls. Each is compiled once, on first use. */
export class Schemas {
  /** @internal */
  readonly set: SchemaSet = new (engine().SchemaSet)();
  /** Damage in a segment of `_schemas`, where schemas may have been lost. */
  readonly findings: Finding[] = [];

  constructor(source: SchemaSource = []) {
    this.add(source);
  }

  /** Adds more, also for logs that are open already. Of two with one id, the first counts. */
  add(source: SchemaSource): this {
    this.#add(source, "schemas");
    return this;
  }

  /** What it holds, in the order of adding. This compiles every schema. */
  list(): SchemaInfo[] {
    return parseExactly(this.set.list());
  }

  /** The ids that were met and not found since the last `add`, for you to fetch. */
  get wanted(): SchemaId[] {
    return parseExactly(this.set.wanted());
  }

  #add(source: unknown, place: string): void {
    if (Array.isArray(source)) {
      for (const [index, item] of source.entries()) this.#add(item, `${place}[${index}]`);
    } else if (asBytes(source) || source instanceof Blob) {
      this.#addSegment(source as Data, place);
    } else {
      const { name, text } = asFile(source, place);
      this.set.add_text(name, text);
    }
  }

  #addSegment(data: Data, place: string): void {
    const input = engine().Input.of_batches(partsOf(data)[0], this.set, {});
    const [count, findings] = parseExactly<[number, unknown]>(this.set.add_log(input));
    if (count === 0) {
      throw new TypeError(
        `\`${place}\` holds no schema records of a _schemas segment; give a file as {name, text}`,
      );
    }
    this.findings.push(...withBigints<Finding[]>(findings, "Finding"));
  }
}

function asFile(source: unknown, place: string): SchemaFile {
  if (typeof source === "string") {
    if (!/^[\w.:/\\@-]+$/.test(source)) return { name: place, text: source };
    wrongType(place, "the text of a schema (read a path or fetch a URL first)", source);
  }
  const fields = isKind(source, "Object") ? (source as Record<string, unknown>) : {};
  if (typeof fields.schema === "string") return { name: place, text: JSON.stringify(source) };
  if ("text" in fields) {
    const { name, text } = checkFields(source, { name: string, text: string }, place);
    return { name: name ?? place, text: string(text, `${place}.text`) };
  }
  return wrongType(place, "{schema, id}, {name, text}, text, or a segment of _schemas", source);
}

import { parseExactly } from "./json.js";
import type { Field } from "./types.js";

/** One batch or damaged span, from `../src/fields.rs`. */
export interface Annotation {
  position: number;
  stored: Uint8Array;
  decompressed: Uint8Array;
  fields: (Omit<Field, "value" | "batch" | "bytes"> & {
    value: bigint | string | null;
    json?: string;
  })[];
}

const storedJson = new WeakMap<Field, string>();

/** The text that a field's value was parsed from, in which nothing is rounded or reordered. */
export function jsonOf(field: Field): string | undefined {
  return storedJson.get(field);
}

export function fieldsOf([annotation, file]: [Annotation | null, string | null]): Field[] {
  if (!annotation) return [];
  const { position, stored, decompressed } = annotation;
  return annotation.fields.map(({ json, ...field }) => {
    const bytes =
      field.decompressed_start === undefined
        ? stored.subarray(field.start - position, field.end - position)
        : decompressed.subarray(field.decompressed_start, field.decompressed_end);
    const value = json === undefined ? (field.value ?? bytes) : parseExactly(json);
    const whole = Object.assign(field, { value, batch: position, bytes }, file && { file });
    if (json !== undefined) storedJson.set(whole, json);
    return whole;
  });
}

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

export function fieldsOf(annotation: Annotation | null): Field[] {
  if (!annotation) return [];
  const { position, stored, decompressed } = annotation;
  return annotation.fields.map(({ json, ...field }) => {
    const bytes =
      field.decompressed_start === undefined
        ? stored.subarray(field.start - position, field.end - position)
        : decompressed.subarray(field.decompressed_start, field.decompressed_end);
    const value = json === undefined ? (field.value ?? bytes) : parseExactly(json);
    return Object.assign(field, { value, batch: position, bytes });
  });
}

import { download } from "../../assets.ts";
import { toBase64 } from "../../format.ts";
import { Button, CopyButton } from "../../widgets/controls.tsx";
import type { Whole } from "../../worker/lone.ts";

/** Copies or saves all of a key or value, of which only the start may be shown. */
export function Keeping({ name, get }: { name: string; get(): Promise<Whole> }) {
  const [title] = name.split("-").slice(-1);
  async function text() {
    const { text, bytes } = await get();
    return text ?? toBase64(new Uint8Array(await bytes.arrayBuffer()));
  }
  async function save() {
    const { text, bytes } = await get();
    const ending = /^[{[]/.test(text ?? "") ? "json" : "txt";
    download(
      text === undefined ? bytes : new Blob([text]),
      `${name}.${text === undefined ? "bin" : ending}`,
    );
  }
  return (
    <span class="keeping">
      <CopyButton text={text} label={`Copy the ${title}`} />
      <Button class="quiet" icon="download" label={`Save the ${title}`} onClick={save} />
      <Button
        class="quiet"
        icon="file"
        label={`Save the ${title}’s stored bytes`}
        onClick={() => get().then(({ bytes }) => download(bytes, `${name}.bin`))}
      />
    </span>
  );
}

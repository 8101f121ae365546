import { useState } from "preact/hooks";
import { SAMPLES, type Sample } from "../../inputs/samples.ts";
import type { Entry } from "../../inputs/source.ts";
import { Button, Form } from "../../widgets/controls.tsx";
import { Icon } from "../../widgets/Icon.tsx";
import { Picker } from "../../widgets/Picker.tsx";

const EXAMPLES = `00 00 00 00 07 0e 50 2d 31 30 34 …
AAAAAAcOUC0xMDQ…
SerializationException: Unknown magic byte!`;

interface Props {
  onFiles(entries: Entry[]): void;
  onText(text: string): void;
  onSample(sample: Sample): void;
}

export function Welcome({ onFiles, onText, onSample }: Props) {
  const [text, setText] = useState("");
  const submit = () => text.trim() && onText(text);
  return (
    <main class="welcome">
      <div>
        <h2>What is in these Kafka bytes, and what is wrong with them?</h2>
        <p class="privacy">
          <Icon name="lock" />
          Everything is read inside this page. Nothing is uploaded.
        </p>
        <div class="ways-in">
          <Form class="card" onSubmit={submit}>
            <label for="paste">Paste bytes in any form, or an error message</label>
            <textarea
              id="paste"
              spellcheck={false}
              placeholder={EXAMPLES}
              value={text}
              onInput={({ currentTarget }) => setText(currentTarget.value)}
              onPaste={(event) => {
                const pasted = event.clipboardData?.getData("text");
                if (text || !pasted?.trim()) return;
                event.preventDefault();
                onText(pasted);
              }}
              onKeyDown={(event) =>
                event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit()
              }
            />
            <div class="actions">
              <span class="muted">Hex, base64, a dump, a literal, kcat’s JSON, a stack trace</span>
              <Button class="primary">Inspect</Button>
            </div>
          </Form>
          <div class="card drop-zone">
            <Icon name="download" />
            <strong>Drop files, a folder or an archive</strong>
            <span class="muted">
              A segment of any size, a partition, a broker’s directory, a capture
            </span>
            <div class="actions">
              <Picker onPick={onFiles}>Open files</Picker>
              <Picker isFolder onPick={onFiles}>
                Open a folder
              </Picker>
            </div>
          </div>
        </div>
        <h3>Or look into a sample incident</h3>
        <ul class="samples" aria-label="Samples">
          {SAMPLES.map((sample) => (
            <li key={sample.title}>
              <button type="button" class="card" onClick={() => onSample(sample)}>
                <strong>{sample.title}</strong>
                <span class="muted">{sample.story}</span>
              </button>
            </li>
          ))}
        </ul>
      </div>
    </main>
  );
}

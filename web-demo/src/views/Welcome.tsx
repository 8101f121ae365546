import type { Sample } from "../assets.ts";

interface Props {
  samples: Sample[];
  onPick(): void;
  onSample(sample: Sample): void;
}

export function Welcome({ samples, onPick, onSample }: Props) {
  return (
    <main class="welcome">
      <h2>Read Kafka’s bytes without a broker</h2>
      <p class="muted">
        See what a log segment holds and what is wrong with it, down to the byte.
        <br />
        Magic 0, 1 and 2, with gzip, snappy, lz4 and zstd.
      </p>
      <div class="drop-zone">
        <Logo />
        <p>Drop a segment or any file of record batches here</p>
        <button type="button" class="primary" onClick={onPick}>
          Open a file
        </button>
        <p class="muted">The file is read inside this page. Nothing is uploaded.</p>
      </div>
      <section class="samples" aria-label="Samples">
        <span class="muted">Or try a sample:</span>
        {samples.map((sample) => (
          <button key={sample.name} type="button" class="mono" onClick={() => onSample(sample)}>
            {sample.name}
          </button>
        ))}
      </section>
    </main>
  );
}

export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 24 24" aria-hidden="true">
      <circle cx="10.5" cy="10.5" r="8" />
      <path d="M17 17l5 5M7 8.5h7M7 12.5h4" />
    </svg>
  );
}

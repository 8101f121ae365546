import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

/** In pixels. */
const REACH = 4;

interface Props {
  label: string;
  class: string;
  /** Where each item starts, from 0 to 1, and then where the last one ends. */
  edges: number[];
  describe(index: number): string;
  /** Such an item is too thin to hit, so it is taken from a few pixels away. */
  isMagnetic?(index: number): boolean;
  onChoose?(index: number): void;
  children: ComponentChildren;
}

/** A picture of items side by side. The pointer or the arrow keys pick one, and it is described. */
export function Scrubber({ edges, describe, isMagnetic, onChoose, ...props }: Props) {
  const [pointed, setPointed] = useState<number>();
  const last = edges.length - 2;
  const index = pointed !== undefined && pointed <= last ? pointed : undefined;
  const [left = 0, right = 0] = index === undefined ? [] : edges.slice(index, index + 2);

  function indexAt({ currentTarget, clientX }: MouseEvent) {
    const bounds = (currentTarget as HTMLElement).getBoundingClientRect();
    const at = (clientX - bounds.left) / bounds.width;
    const reach = REACH / bounds.width;
    const isNear = (edge: number, index: number) =>
      edge - reach <= at && at <= (edges[index + 1] ?? 0) + reach && isMagnetic?.(index);
    const near = edges.findIndex(isNear);
    if (near >= 0) return near;
    return Math.max(
      0,
      Math.min(
        edges.findLastIndex((edge) => edge <= at),
        last,
      ),
    );
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && index !== undefined) onChoose?.(index);
    const at = index ?? -1;
    const target = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: last }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    setPointed(Math.max(0, Math.min(target, last)));
  }

  return (
    <div
      class={`scrubber ${props.class}`}
      role="slider"
      tabIndex={0}
      aria-label={props.label}
      aria-valuemin={0}
      aria-valuemax={Math.max(last, 0)}
      aria-valuenow={index ?? 0}
      aria-valuetext={last < 0 ? "Nothing" : describe(index ?? 0)}
      onPointerMove={(event) => setPointed(indexAt(event))}
      onPointerLeave={() => setPointed(undefined)}
      onBlur={() => setPointed(undefined)}
      onClick={(event) => last >= 0 && onChoose?.(indexAt(event))}
      onKeyDown={onKeyDown}
    >
      {props.children}
      {index !== undefined && (
        <>
          <span
            class="pointed"
            style={{ left: `${100 * left}%`, width: `${100 * (right - left)}%` }}
          />
          <span
            class="tip"
            style={{ left: `${50 * (left + right)}%`, translate: `${-50 * (left + right)}%` }}
          >
            {describe(index)}
          </span>
        </>
      )}
    </div>
  );
}

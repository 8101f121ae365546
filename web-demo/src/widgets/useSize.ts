import { useLayoutEffect, useState } from "preact/hooks";

/** The inner size of an element, kept up to date. */
export function useSize(element: { current: HTMLElement | null }) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return;
    const measure = () => setSize({ width: target.clientWidth, height: target.clientHeight });
    // The first size fills the element. Doing that for several within one frame makes a long task.
    let first: number | undefined;
    const observer = new ResizeObserver(() => {
      if (first === undefined) first = window.setTimeout(measure);
      else measure();
    });
    observer.observe(target);
    return () => {
      observer.disconnect();
      clearTimeout(first);
    };
  }, [element]);
  return size;
}

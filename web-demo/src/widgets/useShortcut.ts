import { useEffect, useRef } from "preact/hooks";

/** For an input that `key` reaches from anywhere. */
export function useShortcut(key: string) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      const isTyping =
        (event.target as Element).closest("input, textarea, select, dialog") ||
        !input.current?.offsetParent;
      if (event.key !== key || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    }
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, [key]);
  return input;
}

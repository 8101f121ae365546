const PATHS = {
  logo: "M18.5 10.5a8 8 0 1 1-16 0 8 8 0 0 1 16 0M17 17l5 5M7 8.5h7M7 12.5h4",
  good: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0M8 12.5l3 3 5-6.5",
  warning: "M12 3.5l9.5 16.5h-19zM12 10v4.5M12 17.2v.1",
  error: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0M12 7.5v5.5M12 16.3v.1",
  plain: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0M12 11v5.5M12 7.7v.1",
  busy: "M21 12a9 9 0 1 1-9-9",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5l5 5",
  filter: "M4 6h16M7 12h10M10 18h4",
  file: "M6 3h8l5 5v13h-13zM14 3v5h5",
  folder: "M3 5.5h6l2 2.5h10v11h-18z",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  link: "M10 14a4 4 0 0 0 5.7 0l3.5-3.5a4 4 0 0 0-5.7-5.7l-1 1M14 10a4 4 0 0 0-5.7 0l-3.5 3.5a4 4 0 0 0 5.7 5.7l1-1",
  copy: "M9 9h11v11h-11zM5 15h-1v-11h11v1",
  check: "M5 12.5l4.5 4.5 9.5-10",
  close: "M6 6l12 12M18 6l-12 12",
  theme: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0M12 3v18M12 8h7.5M12 12h9M12 16h7.5",
  sidebar: "M3.5 5h17v14h-17zM9.5 5v14",
  lock: "M5.5 11h13v9h-13zM8.5 11v-3a3.5 3.5 0 0 1 7 0v3",
  undo: "M9 6l-5 5 5 5M4 11h10a5 5 0 0 1 5 5v2",
  chevron: "M9 6l6 6-6 6",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5Z";

/** Each meaning has a shape of its own, so that none depends on colour. A second path is filled. */
const SHAPES = {
  clean: [`${RING}M5.3 8.2l1.9 1.9 3.5-3.9`],
  drifted: ["M8 1.9 14.6 13.6H1.4ZM8 6.3v3.2M8 11.5v.1"],
  incomplete: [RING, "M8 1.75a6.25 6.25 0 0 0 0 12.5Z"],
  notReady: ["M5.4 1.75h5.2l3.65 3.65v5.2l-3.65 3.65H5.4L1.75 10.6V5.4ZM5.3 8h5.4"],
  stale: ["M3.5 1.75h9M3.5 14.25h9M4.75 1.75V4.5l6.5 7v2.75M11.25 1.75V4.5l-6.5 7v2.75"],
  changed: ["M2.75 6h10.5M2.75 10h10.5M10.5 2.5l-5 11"],
  undeclared: ["M8 3v10M3 8h10"],
  absent: ["M3 8h10"],
  missing: ["m3.75 3.75 8.5 8.5M12.25 3.75l-8.5 8.5"],
  orphan: ["M8 1.9 14.1 8 8 14.1 1.9 8Z"],
  unobserved: ["M1.5 8S4 3.75 8 3.75 14.5 8 14.5 8 12 12.25 8 12.25 1.5 8 1.5 8ZM3 14 13 2"],
  excluded: [`${RING}M3.6 12.4l8.8-8.8`],
  held: ["M3.25 7.25h9.5v6.5h-9.5ZM5.25 7.25V5a2.75 2.75 0 0 1 5.5 0v2.25"],
  accepted: ["m2.75 8.5 3.5 3.5 7-8"],
  past: [`${RING}M8 4.5V8l2.4 1.6`],
  live: ["M1.5 8h3l2-4.5 3 9 2-4.5h3"],
  copy: ["M5.75 5.75h8v8h-8ZM10.25 3.5V2.25h-8v8H3.5"],
  up: ["m4 10 4-4 4 4"],
  down: ["m4 6 4 4 4-4"],
  system: ["M1.75 2.75h12.5v8.5H1.75ZM5.5 14h5"],
  light: [
    "M8 5.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5ZM8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15M3 3l1 1M12 12l1 1M3 13l1-1M12 4l1-1",
  ],
  dark: ["M13.75 9.5A6 6 0 1 1 6.5 2.25 5.2 5.2 0 0 0 13.75 9.5Z"],
} satisfies Record<string, [string, string?]>;

export type IconName = keyof typeof SHAPES;

/** `x` and `y` place it inside a drawing. */
export function Icon({ name, x, y }: { name: IconName; x?: number; y?: number }) {
  const [outline, filled] = SHAPES[name];
  return (
    <svg class="icon" viewBox="0 0 16 16" width={16} height={16} x={x} y={y} aria-hidden="true">
      <path d={outline} />
      {filled && <path d={filled} fill="currentColor" />}
    </svg>
  );
}

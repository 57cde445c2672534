const ring = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2';

const paths = {
  inbox: 'M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14',
  queue: 'M2.5 4h11M2.5 8h8M2.5 12h5',
  session: 'M2.5 3h11v8H7.5L4.5 13.5V11h-2z',
  verify: 'M8 1.8l5.3 2v4c0 3-2.2 5.2-5.3 6.4C4.9 13 2.7 10.8 2.7 7.8v-4zM5.8 8l1.6 1.6 2.9-3.1',
  chart: 'M3 13.5v-5M8 13.5v-11M13 13.5v-8',
  plus: 'M8 3v10M3 8h10',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5l3 3',
  check: 'M3.5 8.5l3 3 6-7',
  cross: 'M4 4l8 8M12 4l-8 8',
  chevron: 'M6 4l4 4-4 4',
  up: 'M8 13V3M4 7l4-4 4 4',
  down: 'M8 3v10M4 9l4 4 4-4',
  stop: 'M4.5 4.5h7v7h-7z',
  diff: 'M8 2.5v7M4.5 6h7M4.5 13h7',
  alert: `${ring}M8 5v3.5M8 11v0`,
  pending: ring,
  keys: 'M1.5 4h13v8h-13zM4.5 6.8v0M8 6.8v0M11.5 6.8v0M5.5 9.5h5',
  leave: 'M6.5 2.5H3v11h3.5M7 8h7M11.5 5.5L14 8l-2.5 2.5',
  system: `${ring}v12M8 5h4.8M8 8h6M8 11h4.8`,
  light:
    'M8 5.3a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M12 12l.6.6M3.4 12.6l.7-.7M12 4l.6-.6',
  dark: 'M13.5 9.5a5.8 5.8 0 1 1-7-7 5 5 0 0 0 7 7z',
};

export type IconName = keyof typeof paths;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class={`icon ${name}-icon`} viewBox="0 0 16 16" aria-hidden="true">
    <path d={paths[name]} />
  </svg>
);

import { oneLine, out, type Style } from './text.ts';

export type Cell = string | [style: Style, text: string];

const NARROWEST_LAST_COLUMN = 24;

/** Aligned columns of harmless text. In a terminal the last column is cut to fit. */
export async function table(headings: string[], rows: Cell[][]): Promise<string> {
  const cells = [headings.map((heading): Cell => ['dim', heading]), ...rows].map((row) =>
    row.map((cell) =>
      typeof cell === 'string' ? { text: oneLine(cell) } : { style: cell[0], text: oneLine(cell[1]) },
    ),
  );
  const padded = cells.map((row) => row.slice(0, -1));
  // Unicode's width tables take longer to load than the rest of a command takes to run.
  const widthOf = padded.flat().some(({ text }) => /[^ -~]/.test(text))
    ? (await import('string-width')).default
    : (text: string) => text.length;
  const widths = headings
    .slice(0, -1)
    .map((_, column) => padded.reduce((width, row) => Math.max(width, widthOf(row[column]?.text ?? '') + 2), 0));
  const room = (process.stdout.columns || Number.POSITIVE_INFINITY) - widths.reduce((sum, width) => sum + width, 0);

  const line = (row: (typeof cells)[number]) =>
    row.map(({ style, text }, column) => {
      const width = widths[column];
      const fitted = width ? text : oneLine(text, Math.max(room, NARROWEST_LAST_COLUMN));
      return (style ? out(style, fitted) : fitted) + (width ? ' '.repeat(width - widthOf(text)) : '');
    });
  return cells.map((row) => line(row).join('').trimEnd()).join('\n');
}

/** Labelled values, one a line. */
export function facts(values: Record<string, string>): string {
  const width = Math.max(...Object.keys(values).map((label) => label.length)) + 2;
  return Object.entries(values)
    .map(([label, value]) => out('dim', label.padEnd(width)) + oneLine(value))
    .join('\n');
}

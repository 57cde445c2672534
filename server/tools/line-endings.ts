export const BOM = '\ufeff';

export const withLf = (text: string): string => text.replaceAll('\r\n', '\n');

/** Gives `text` the line ending that most lines of `sample` have. If that has none, `text` keeps its own. */
export function withEndingsOf(sample: string, text: string): string {
  const [lines, crlfs] = [count(sample, '\n'), count(sample, '\r\n')];
  if (lines === 0) return text;
  return crlfs * 2 > lines ? withLf(text).replaceAll('\n', '\r\n') : withLf(text);
}

/** The line, from 1, that a position is on. */
export const lineAt = (text: string, position: number): number => count(text.slice(0, position), '\n') + 1;

/** Where ascending positions in `withLf(text)` are in `text`. One at a line's end comes before its CR. */
export function positionsIn(text: string, positions: number[]): number[] {
  let shift = 0;
  let cr = text.indexOf('\r\n');
  return positions.map((position) => {
    for (; cr >= 0 && cr < position + shift; cr = text.indexOf('\r\n', cr + 2)) shift++;
    return position + shift;
  });
}

function count(text: string, part: string): number {
  let found = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) found++;
  return found;
}

import { styleText } from 'node:util';

export type Style = Parameters<typeof styleText>[0];
export type Output = Pick<NodeJS.WriteStream, 'isTTY' | 'columns' | 'hasColors'> & { write(text: string): unknown };
export type Paint = (style: Style, text: string) => string;

/** Colours text for a stream, if that is a terminal and NO_COLOR allows it. */
export const painter =
  (stream: Output): Paint =>
  (style, text) =>
    stream.isTTY && text && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;

export const out = painter(process.stdout);
export const err = painter(process.stderr);

/**
 * Text from outside, made harmless to a terminal: each control character becomes its picture, such as ␛.
 * Going by single characters means that a sequence split over two writes is just as harmless.
 */
export const plain = (text: string): string =>
  text.replace(/(?![\t\n]|\r\n)\p{Cc}/gu, (control) => {
    if (control === '\r') return '';
    return control < ' ' ? String.fromCharCode(0x2400 + control.charCodeAt(0)) : '\ufffd';
  });

/** Harmless text on one line, cut to fit. Widths are estimated: from the CJK blocks on, a character takes two. */
export function oneLine(text: string, columns = Number.POSITIVE_INFINITY): string {
  const line = plain(text.replace(/\s+/g, ' ').trim());
  if (line.length * 2 <= columns) return line;
  let kept = '';
  let width = 0;
  for (const character of line) {
    width += character < '\u2e80' ? 1 : 2;
    if (width >= columns) return `${kept}…`;
    kept += character;
  }
  return line;
}

/** JSON leaves the 8-bit control characters as they are, and some terminals obey those. */
export const jsonText = (document: unknown): string =>
  JSON.stringify(document).replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);

export const indent = (text: string, prefix = '  '): string => text.replace(/^(?=.)/gm, prefix);

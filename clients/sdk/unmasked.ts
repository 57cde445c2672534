/** Characters that are invisible or reorder their neighbours, spelled out, for text that a person must vouch for. */
export const unmasked = (text: string): string =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);

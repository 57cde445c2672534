const DOT = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** In base64: a PNG whose header claims this width. */
export function png(width = 1): string {
  const bytes = Buffer.from(DOT, 'base64');
  bytes.writeUInt32BE(width, 16);
  return bytes.toString('base64');
}

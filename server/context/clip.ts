/** At most about `bytes` of a text: its head and its tail, with `gap` between them. */
export function clip(text: string, bytes: number, gap = '[…]'): string {
  const whole = Buffer.byteLength(text);
  if (whole <= bytes) return text;
  const length = Math.floor((Math.max(0, bytes - gap.length) * text.length) / whole);
  const head = Math.ceil(length * 0.7);
  return `${text.slice(0, head)}\n${gap}\n${text.slice(text.length - (length - head))}`.toWellFormed();
}

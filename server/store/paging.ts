import type { Page } from '../contract/common.ts';

/** Where a list that runs from the newest to the oldest starts. */
export const newestFirst = (cursor: string | undefined): number => Number(cursor ?? Number.MAX_SAFE_INTEGER);

/** Makes a page from rows that were read with `limit + 1`, to learn whether more follow. */
export function toPage<Row, Item>(
  rows: Row[],
  limit: number,
  cursorOf: (row: Row) => number,
  present: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(present), next: last ? String(cursorOf(last)) : null };
}

import * as z from 'zod';
import type { Pin } from '../contract/settings.ts';

const PAGE_BYTES = 50_000;
const SMALLEST_PAGE_BYTES = 8000;

/** A byte for each token of the model's window, so that one result fills about a quarter of it at most. */
export const pageBytes = ({ config }: Pin): number =>
  Math.max(Math.min(config.context_window ?? PAGE_BYTES, PAGE_BYTES), SMALLEST_PAGE_BYTES);

/** Counts from 1. Models often send 0 for the start. */
export const Position = z
  .int()
  .min(0)
  .transform((position) => Math.max(position, 1));

export const Offset = Position.optional().describe('The first result to show, from 1. For output that was cut.');

type Lines = AsyncIterable<string> | Iterable<string>;

/** Takes lines until the page is full, and then says how to go on. `offset` numbers the first of them. */
export async function fillPage(
  lines: Lines,
  pin: Pin,
  { offset, limit, more }: { offset: number; limit: number; more: string },
): Promise<string> {
  const page: string[] = [];
  let bytes = 0;
  for await (const line of lines) {
    bytes += Buffer.byteLength(line) + 1;
    if (page.length === limit || (bytes > pageBytes(pin) && page.length > 0)) {
      page.push(`[${more} Call again with offset=${offset + page.length} for the rest.]`);
      break;
    }
    page.push(line);
  }
  return page.join('\n');
}

export interface SortedNames {
  first: string[];
  total: number;
}

/** The first `count` names in order, without ever holding or sorting them all. */
export async function sortNames(names: AsyncIterable<string>, count: number): Promise<SortedNames> {
  let first: string[] = [];
  let total = 0;
  for await (const name of names) {
    total++;
    if (first.push(name) > 2 * count) first = first.sort().slice(0, count);
  }
  return { first: first.sort().slice(0, count), total };
}

const NAMES_PER_PAGE = 500;

/** One page of names in order, or nothing when there are no names. */
export async function pageOfNames(names: AsyncIterable<string>, pin: Pin, offset = 1): Promise<string> {
  const { first, total } = await sortNames(names, offset + NAMES_PER_PAGE);
  if (total > 0 && offset > total) return `Nothing at offset ${offset}: there are ${total} in all.`;
  return fillPage(first.slice(offset - 1), pin, { offset, limit: NAMES_PER_PAGE, more: `There are ${total} in all.` });
}

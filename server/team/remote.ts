import type * as z from 'zod';
import { Problem } from '../contract/common.ts';
import { codeOf, messageOf, SpoolError } from '../contract/errors.ts';
import { filedUnder, LookupResponse, TeamRecord, teamLimits } from '../contract/team-store.ts';
import { readBody, send, succeeded } from '../providers/transport.ts';
import type { Access } from './access.ts';

/** A lookup holds up its verification, so this is short. */
export const PATIENCE_MS = 3000;
const MAX_RESPONSE_BYTES = 32 * 1024 * 1024;

export const isUnreachable = (error: unknown): error is SpoolError => codeOf(error) === 'team_unreachable';

/** One call to a team store. It fails as `team_rejected`, which only a person can mend, or as `team_unreachable`. */
export async function ask<Answer extends z.ZodType>(
  { url, token }: Access,
  path: string,
  answer: Answer,
  { body, timeoutMs = PATIENCE_MS }: { body?: string; timeoutMs?: number } = {},
): Promise<z.output<Answer>> {
  const unreachable = (cause: string) =>
    new SpoolError(
      'team_unreachable',
      `The team store at ${url} cannot be reached: ${cause}.`,
      cause.includes('certificate')
        ? 'For a private authority, set NODE_EXTRA_CA_CERTS and run `spool daemon restart`.'
        : 'Check the address, and that the store is running.',
    );
  const signal = AbortSignal.timeout(timeoutMs);
  const { response, content } = await send(
    { apiKey: token },
    new URL(url + path),
    signal,
    body ? Buffer.from(body) : undefined,
  )
    .then(async (response) => ({ response, content: await readBody(response, MAX_RESPONSE_BYTES) }))
    .catch((error) => {
      throw unreachable(signal.aborted ? `no answer in ${timeoutMs / 1000} s` : messageOf(error) || `${codeOf(error)}`);
    });

  if (succeeded(response)) {
    const parsed = answer.safeParse(content);
    if (parsed.success) return parsed.data;
    throw unreachable('its answer is not that of a team store');
  }
  const said = Problem.safeParse(Object(content).error).data?.message.slice(0, 200);
  // A 403 that is not the store's own comes from a proxy or a firewall, and says nothing of the token.
  if (response.statusCode === 401 || (response.statusCode === 403 && said)) {
    throw new SpoolError(
      'team_rejected',
      `The team store at ${url} rejected the token. ${said ?? ''}`.trim(),
      'Give a valid one to `spool team login URL` or in SPOOL_TEAM_TOKEN, or leave with `spool team logout`.',
    );
  }
  throw unreachable(`HTTP ${response.statusCode}${said ? ` (${said})` : ''}`);
}

/** The store's valid records of these keys. */
export async function fetchRecords(access: Access, keys: string[], warnings: string[]): Promise<TeamRecord[]> {
  const valid: TeamRecord[] = [];
  let invalid = 0;
  for (let from = 0; from < keys.length; from += teamLimits.keysPerLookup) {
    const asked = new Set(keys.slice(from, from + teamLimits.keysPerLookup));
    const { records } = await ask(access, '/v1/lookup', LookupResponse, { body: JSON.stringify({ keys: [...asked] }) });
    for (const record of records) {
      const { data } = TeamRecord.safeParse(record);
      if (data && asked.has(filedUnder(data))) valid.push(data);
      else invalid++;
    }
  }
  if (invalid > 0) warnings.push(`Records from the team store that are not valid, and were ignored: ${invalid}.`);
  return valid;
}

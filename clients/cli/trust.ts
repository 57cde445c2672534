import { hasCode } from '../sdk/error.ts';
import type { Client, Grant, SpoolError } from '../sdk/index.ts';
import { unmasked } from '../sdk/unmasked.ts';
import type { Cli } from './cli.ts';
import { canAsk, confirm } from './input.ts';
import { err, jsonText, oneLine, type Paint } from './terminal/text.ts';

/** Each value is shown whole: a person trusts what they see. */
export const grantsText = (grants: Grant[], paint: Paint): string =>
  grants
    .map(
      ({ key, value, effect, trusted }) =>
        `  ${paint('bold', oneLine(key))} = ${unmasked(jsonText(value))}\n    ${paint('dim', effect + (trusted ? ' (trusted)' : ''))}`,
    )
    .join('\n');

export const confirmTrust = (): Promise<boolean> => confirm('Trust this?');

/** Makes the call. If it needs trust and a person is at the terminal, asks them and makes it again. */
export async function withTrust<Result>(
  cli: Cli,
  client: Client,
  call: () => Promise<Result>,
  lockfile?: string,
): Promise<Result> {
  try {
    return await call();
  } catch (error) {
    if (!hasCode(error, 'needs_trust') || cli.json || !canAsk()) throw error;
    const { message, details } = error as SpoolError;
    const { workspace, grants } = details as { workspace: string; grants: Grant[] };
    process.stderr.write(`${oneLine(message)}\n${grantsText(grants, err)}\n`);
    if (!(await confirmTrust())) throw error;
    const grant = grants.map(({ id }) => id);
    const now = await client.call('POST /v1/trust', { body: { workspace, lockfile, grant }, repeatable: true });
    // What is asked for is not in the workspace's config as it is now, but in a commit's.
    if (!now.grants.some(({ id }) => grant.includes(id))) throw error;
    return withTrust(cli, client, call, lockfile);
  }
}

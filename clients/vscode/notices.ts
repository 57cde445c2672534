import { window } from 'vscode';
import { explanationOf, hasCode } from '../sdk/error.ts';
import type { ApiClient, Grant, SpoolError } from '../sdk/index.ts';
import { unmasked } from '../sdk/unmasked.ts';

/** The editor turns `[label](command:…)` in a notification or a prompt into a link that runs the command. */
export const inert = (text: string): string => text.replaceAll('](', '] (');

export const showError = (error: unknown): void => void window.showErrorMessage(inert(explanationOf(error)));

/** Makes the call. If the project needs trust, shows a person what it asks for, and makes the call again. */
export async function withTrust<Result>(client: ApiClient, call: () => Promise<Result>): Promise<Result> {
  try {
    return await call();
  } catch (error) {
    if (!hasCode(error, 'needs_trust')) throw error;
    const { message, details } = error as SpoolError;
    const { workspace, grants } = details as { workspace: string; grants: Grant[] };
    const detail = grants.map(({ key, value, effect }) => `${key} = ${JSON.stringify(value)}\n${effect}`).join('\n\n');
    if (!(await window.showWarningMessage(inert(message), { modal: true, detail: unmasked(detail) }, 'Trust')))
      throw error;
    await client.call('POST /v1/trust', { body: { workspace, grant: grants.map(({ id }) => id) }, repeatable: true });
    return call();
  }
}

import { join } from 'node:path';
import type { Need } from '../contract/approvals.ts';
import { holds, PROJECT_FILES, realPathSoFar } from '../workspace/paths.ts';
import type { Place } from '../workspace/workspace.ts';
import { type ToolContext, ToolError } from './tool.ts';

export const readOnlySession = () =>
  new ToolError('This session is read-only. Say what you would change, and leave it to the user.');

/** Where a file tool may write `path`, by the rules that the sandbox has for commands. */
export function permitWrite(path: string, mayAsk: boolean, { workspace, pin, permit }: ToolContext): Place {
  const { permissions } = pin.config;
  if (permissions === 'read-only') throw readOnlySession();
  const place = workspace.locate(path, { anywhere: true });
  // Case is ignored, as it is by some file systems.
  const covers = (name: string) =>
    holds(realPathSoFar(join(workspace.root, name)).toLowerCase(), place.absolute.toLowerCase());
  if (permissions === 'full-access' || !(place.isOutside || PROJECT_FILES.some(covers))) return place;

  const reason = place.isOutside ? 'is outside the workspace' : "holds Spool's settings for this project";
  if (!mayAsk) throw new ToolError(`That path ${reason}. If the task needs it, call again with outside_sandbox.`);
  permit({ kind: 'write', subject: place.path, question: `Change this file, which ${reason}?`, rule: place.path });
  return place;
}

/** Commands whose plain arguments only pick what to work on. */
const KINDS =
  /^((npm|pnpm|yarn|bun) (test|run \w[\w:.-]*)|cargo (test|build|check|clippy)|go (test|build|vet)|pytest|git (status|log|add|commit( -a?m)?))(?= |$)/;
/** No option, no absolute path, and nothing that a shell would act on. */
const PLAIN_ARGUMENT = / +(--|[\w.][\w./:-]*|'\w[^']*'|"\w[^"$`\\]*")(?= |$)/g;

/** An `always` covers the same command again, and for the kinds above also with other plain arguments. */
function ruleFor(command: string): string {
  const [kind] = KINDS.exec(command) ?? [];
  if (!kind || /\.\.(?!\.)/.test(command.replaceAll('...', ''))) return command;
  return command.slice(kind.length).replace(PLAIN_ARGUMENT, '') === '' ? kind : command;
}

export const needOfCommand = (command: string, whyNoSandbox?: string): Need => ({
  kind: 'command',
  subject: command,
  question: whyNoSandbox
    ? `Run this command? It would not be in a sandbox: ${whyNoSandbox}.`
    : 'Run this command outside the sandbox?',
  rule: ruleFor(command.trim()),
});

/** `address` is `host:port`. */
export function needOfHost(address: string): Need {
  const [, host = '', port] = /^\[?(.*?)\]?:(\d+)$/.exec(address.toLowerCase()) ?? [];
  const name = host.includes(':') ? `[${host}]` : host;
  const subject = port === '80' || port === '443' ? name : `${name}:${port}`;
  return { kind: 'host', subject, question: 'Let commands reach this host?', rule: subject };
}

/** The sandbox's patterns for an approved host. */
export const patternsOfHost = (rule: string): string[] => (/:\d+$/.test(rule) ? [rule] : [`${rule}:80`, `${rule}:443`]);

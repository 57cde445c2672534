import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { InvalidArgumentError } from 'commander';
import { messageOf } from '../sdk/error.ts';
import {
  type Client,
  connect,
  Daemon,
  type DaemonOptions,
  type Problem,
  type Session,
  SpoolError,
} from '../sdk/index.ts';
import { unmasked } from '../sdk/unmasked.ts';
import { err, jsonText, plain } from './terminal/text.ts';

export const exitCodes = { done: 0, red: 1, error: 2, needsPerson: 3, interrupted: 130 } as const;

export const usageError = (message: string, hint: string): SpoolError =>
  new SpoolError('invalid_request', message, hint);

export function problemOf(error: unknown): Problem {
  if (error instanceof SpoolError) return error.toJSON();
  // The daemon and the team store throw errors of their own kind when they cannot start.
  const { code = 'internal', hint } = Object(error) as Partial<Problem>;
  if (hint) return { code, message: messageOf(error), hint };
  return { code: 'internal', message: messageOf(error), hint: 'Run `spool doctor`, and see `spool daemon logs`.' };
}

/** An option parser. */
export const wholeNumber =
  (least: number, most = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `${least} or more` : `${least} to ${most}`;
    throw new InvalidArgumentError(`Expected a whole number, ${range}.`);
  };

/** What every command shares: the global options, the way to the daemon, and the rules for output. */
export class Cli {
  private folder = '.';
  private readonly daemonOptions: DaemonOptions = {
    onReplace: ({ from, to }) => this.note(`Replaced the idle daemon, version ${from}, with version ${to}.`),
  };

  constructor(readonly json: boolean) {}

  changeFolder(path: string): void {
    this.folder = this.path(path);
    if (statSync(this.folder, { throwIfNoEntry: false })?.isDirectory()) return;
    throw new SpoolError('workspace_missing', `There is no folder ${this.folder}.`, 'Give -C a folder that exists.');
  }

  /** A path from the command line, made absolute. With none, the folder that the command acts in. */
  path(path = '.'): string {
    try {
      return resolve(this.folder, path);
    } catch {
      const hint = 'Change to another folder, or name one with -C.';
      throw new SpoolError('workspace_missing', 'The current folder no longer exists.', hint);
    }
  }

  daemon(): Daemon {
    return new Daemon(this.daemonOptions);
  }

  connect(): Promise<Client> {
    if (process.env.SPOOL_RUN) {
      throw usageError(
        `spool cannot be used from within its own run ${process.env.SPOOL_RUN}, which could end up waiting for itself.`,
        'Run it afterwards. In a git hook, skip it when SPOOL_RUN is set.',
      );
    }
    return connect(this.daemonOptions);
  }

  /** Connects, and resolves any form of SESSION. */
  async open(id: string): Promise<{ client: Client; session: Session; params: { id: string } }> {
    const query = { workspace: id === 'last' ? this.path() : undefined };
    const client = await this.connect();
    const session = await client.call('GET /v1/sessions/:id', { params: { id }, query });
    return { client, session, params: { id: session.id } };
  }

  /** The command's result: the document with --json, else the text made for a person. */
  async print(document: unknown, forPerson: () => string | undefined | Promise<string | undefined>): Promise<void> {
    const text = this.json ? jsonText(document) : await forPerson();
    if (text) process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
  }

  /** A remark beside the result. */
  note(text: string): undefined {
    process.stderr.write(`${err('dim', plain(text))}\n`);
  }

  explain(label: 'error' | 'waiting' | 'warning', { message, hint }: { message: string; hint?: string }): void {
    const next = hint ? `${err('dim', 'hint:')} ${plain(hint)}\n` : '';
    const heading = err(['bold', label === 'error' ? 'red' : 'yellow'], `${label}:`);
    // What a run waits for may be a command, which the person approves on the strength of this line.
    const text = label === 'waiting' ? unmasked(message) : plain(message);
    process.stderr.write(`${heading} ${text}\n${next}`);
  }

  fail(problem: Problem): void {
    process.exitCode = ['needs_trust', 'undo_unsure'].includes(problem.code) ? exitCodes.needsPerson : exitCodes.error;
    if (this.json) process.stdout.write(`${jsonText({ error: problem })}\n`);
    else this.explain('error', problem);
  }
}

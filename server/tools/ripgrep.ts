import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { type ToolContext, ToolError } from './tool.ts';

const SEARCH_SECONDS = 30;

/** One tool call's use of ripgrep. All the processes that it starts share one time limit. */
export class Ripgrep {
  private readonly deadline = Date.now() + SEARCH_SECONDS * 1000;

  constructor(private readonly context: ToolContext) {}

  /** Yields what ripgrep prints, record by record. Leaving the loop ends the process. */
  async *run(flags: string[], paths: string[], separator: string): AsyncGenerator<string> {
    const { workspace, signal } = this.context;
    const { rgPath } = await import('@vscode/ripgrep');
    // With "./" before it, no name is taken for a flag or for standard input.
    const operands = paths.map((path) => (path === '.' ? path : `./${path}`));
    // Messages about single files are off, since they could name a denied one.
    const child = spawn(rgPath, ['--no-config', '--no-messages', ...flags, ...operands], {
      cwd: workspace.root,
      env: {},
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout: Math.max(this.deadline - Date.now(), 1),
      signal,
    });
    const ended = Promise.all([text(child.stderr), once(child, 'close')]);
    // A caller that leaves early never waits for it.
    ended.catch(() => {});
    try {
      let unfinished = '';
      for await (const chunk of child.stdout.setEncoding('utf8')) {
        const records = `${unfinished}${chunk}`.split(separator);
        unfinished = records.pop() ?? '';
        for (const record of records) yield record.replace(/^\.\//, '');
      }
      const [complaint] = await ended;
      if (child.signalCode) {
        throw new ToolError(`The search did not end within ${SEARCH_SECONDS} seconds. Give a narrower path.`);
      }
      if (child.exitCode === 2 && complaint)
        throw new ToolError(`${complaint.trim()}\nCorrect the pattern and call again.`);
    } finally {
      child.kill();
    }
  }
}

import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { workspace } from 'vscode';
import { hasCode } from '../sdk/error.ts';
import { nodeEndpoint } from '../sdk/http.ts';
import { Daemon, type DaemonFile, type Endpoint, SpoolError, type Transport } from '../sdk/index.ts';

/** What the editor sets for its own processes, and a run's commands should not inherit. */
const EDITOR_VARIABLE = /^(VSCODE_|ELECTRON_)/;

/** Starts the daemon through the installed `spool`: the editor's own Node cannot load that package's SQLite. */
export class EditorTransport implements Transport {
  private readonly daemon = new Daemon({
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !EDITOR_VARIABLE.test(name))),
  });
  readonly env = this.daemon.env;

  async endpoint(): Promise<Endpoint> {
    return nodeEndpoint((await this.daemon.find()) ?? (await this.start()));
  }

  async isBack(mayStart: boolean): Promise<boolean> {
    if (await this.daemon.find()) return true;
    return mayStart && !this.daemon.remoteUrl && !!(await this.start());
  }

  private async start(): Promise<DaemonFile> {
    if (this.daemon.remoteUrl) throw this.daemon.notRunning();
    const program = workspace.getConfiguration('spool').get('path', 'spool');
    const { error, stderr } = await new Promise<{ error: Error | null; stderr: string }>((resolve) =>
      execFile(program, ['daemon', 'start'], { env: this.env, cwd: homedir() }, (error, _stdout, stderr) =>
        resolve({ error, stderr }),
      ),
    );
    const found = await this.daemon.find();
    if (found) return found;
    const [message, hint] = hasCode(error, 'ENOENT')
      ? [`The program ${program} was not found.`, 'Install Spool, or give its path in the setting spool.path.']
      : [stderr.trim() || `${program} did not start the daemon.`, 'Run `spool doctor` in a terminal.'];
    throw new SpoolError('daemon_start_failed', message, hint);
  }
}

import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import type { UserConfigFile } from './config/user-config.ts';
import { messageOf } from './contract/errors.ts';
import type { Run } from './contract/runs.ts';
import type { Processes } from './workspace/processes/processes.ts';

const TIMEOUT_MS = 30_000;
const ANSWER_LENGTH = 2000;
/** A burst of endings waits its turn, instead of starting a program each at once. */
const LANES = 4;

/** What it takes to reach the desktop. All else of the daemon's environment, such as keys, is left out. */
const PASSED_ON =
  /^(PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TMPDIR|SPOOL_HOME|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_\w+|DBUS_\w+)$/;

const ENDINGS: Partial<Record<Run['status'], string>> = {
  done: 'is done',
  failed: 'failed',
  cancelled: 'was cancelled',
};

/** Runs the user's `notify` program when a run ends or needs a person. */
export class Notifier {
  private readonly told = new LRUCache<string, true>({ max: 1000 });
  private readonly lanes: Promise<void>[] = Array(LANES).fill(Promise.resolve());
  private count = 0;

  constructor(private readonly parts: { config: UserConfigFile; processes: Processes; logger: Logger }) {}

  /** To be called with each change of a run. */
  tell(run: Run, workspace: string): void {
    const what = ENDINGS[run.status] ?? (run.needsPerson && 'needs you');
    const program = what && this.parts.config.latestValid()?.notify;
    const occasion = JSON.stringify([run.id, what, run.waitingFor]);
    if (!program || this.told.has(occasion)) return;
    this.told.set(occasion, true);

    const { id, sessionId, status, needsPerson, preview, waitingFor, error } = run;
    const answer = run.answer?.slice(0, ANSWER_LENGTH).toWellFormed() ?? null;
    const facts = { runId: id, sessionId, workspace, status, needsPerson, preview, answer, waitingFor, error };
    const env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name))),
      SPOOL_NOTIFICATION: JSON.stringify(facts),
    };
    // It begins with Spool's own word, so that no program takes it for an option.
    const sentence = `Run ${id} ${what}: ${preview.replace(/\p{Cc}/gu, ' ')}`;
    const lane = this.count++ % LANES;
    this.lanes[lane] = Promise.resolve(this.lanes[lane]).then(() => this.launch([...program, sentence], env));
  }

  private async launch(command: string[], env: Record<string, string>): Promise<void> {
    const { processes, logger } = this.parts;
    try {
      const { code, timedOut } = await processes.run({ command, env, cwd: '/', timeoutMs: TIMEOUT_MS });
      if (code !== 0) logger.warn({ code, timedOut }, 'the notify program failed');
    } catch (error) {
      logger.warn({ cause: messageOf(error) }, 'the notify program could not be started');
    }
  }
}

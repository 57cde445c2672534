import {
  type Client,
  follow,
  followVerification,
  type Run,
  type Session,
  type SessionEvent,
  SpoolError,
  type StreamEvent,
  type Verification,
} from '../../sdk/index.ts';
import { report } from '../reviews/report.ts';
import type { Screen } from '../terminal/screen.ts';
import { Transcript } from '../terminal/transcript.ts';
import type { Script } from './script.ts';
import type { ScriptedModel } from './scripted-model.ts';

export interface Scene {
  title: string;
  /** What the scripted model does when this scene's questions reach it. */
  script: Script;
  play(stage: Stage): Promise<void>;
}

interface Props {
  client: Client;
  project: string;
  signal: AbortSignal;
  /** Absent with --json. */
  screen?: Screen;
  /** Absent with --model. */
  scriptedModel?: ScriptedModel;
}

/** What a scene acts through. */
export class Stage {
  /** The claims that have held. */
  readonly checks: string[] = [];

  constructor(readonly props: Props) {}

  narrate(text: string): void {
    const { screen } = this.props;
    screen?.print('narration', screen.paint('dim', text));
  }

  /** Shows a claim that holds, and ends the demo over one that does not. */
  check(holds: boolean, claim: string): void {
    if (!holds) {
      const hint = 'If the scripted model (no --model) fails too, this is a fault in Spool: please report it.';
      throw new SpoolError('demo_failed', `The demo could not confirm this: ${claim}`, hint);
    }
    this.checks.push(claim);
    const { screen } = this.props;
    screen?.print('check', `${screen.paint('green', '✓')} ${claim}`);
  }

  async newSession(): Promise<Session> {
    const { client, project } = this.props;
    const session = await client.call('POST /v1/sessions', { body: { workspace: project, env: client.env } });
    if (session.workspace === project) return session;
    const message = `The temporary folder lies within ${session.workspace}, which the model would then see.`;
    throw new SpoolError('demo_failed', message, 'Set TMPDIR to a folder outside any repository.');
  }

  /** Shows a verification once it has ended. */
  async show(accepted: Verification): Promise<Verification> {
    const { client, screen, signal } = this.props;
    screen?.status('Reviewing');
    const verification = await followVerification(client, accepted, { signal });
    screen?.status(undefined);
    const error = verification.checks.find((check) => check.error)?.error;
    if (error) throw new SpoolError(error.code, error.message, error.hint);
    screen?.print('report', report(verification, { hints: false }));
    return verification;
  }

  send(session: Session, input: string): Promise<Run> {
    return this.props.client.send(session.id, { input });
  }

  /** Shows a run as it happens. Resolves once it is done. */
  async watch(accepted: Run, onEvent?: (event: StreamEvent) => void): Promise<Run> {
    const { client, screen, signal } = this.props;
    const transcript = screen && new Transcript(screen, { answers: true, activity: true });
    screen?.print('question', screen.paint(['bold', 'cyan'], `> ${accepted.preview}`));
    const { run } = await follow(client, accepted, {
      signal,
      onEvent(event) {
        transcript?.add(event);
        onEvent?.(event);
      },
    });
    if (run.status === 'done') return run;
    const { message = `The run is ${run.status}.`, hint = 'Run the demo again.' } = run.error ?? run.waitingFor ?? {};
    throw new SpoolError(run.error?.code ?? 'demo_failed', message, hint);
  }

  /** What the daemon has stored, which is what claims are checked against. */
  log(session: Session): Promise<SessionEvent[]> {
    return this.props.client.all('GET /v1/sessions/:id/events', { params: { id: session.id } });
  }
}

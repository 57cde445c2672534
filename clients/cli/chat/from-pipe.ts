import { createInterface } from 'node:readline';
import type { Client, JsonObject, Question, Session } from '../../sdk/index.ts';
import { type Cli, exitCodes } from '../cli.ts';
import type { Output } from '../terminal/text.ts';
import { Chat, type Frontend } from './chat.ts';

/** A chat that a script feeds. Each line waits for the one before, and none can answer a question that it has not seen. */
export class PipedChat implements Frontend {
  readonly chat: Chat;
  isBusy = false;
  private stop = () => {};

  constructor(
    private readonly cli: Cli,
    client: Client,
    session: Session,
    readonly output: Output,
  ) {
    this.chat = new Chat(client, session, this);
  }

  /** Stops at the first line that fails or needs a person. */
  async run(config: JsonObject | undefined): Promise<void> {
    const { conversation } = this.chat;
    if (config) await conversation.choose(config);
    const lines = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY });
    let isStopped = false;
    const stopped = new Promise<undefined>((resolve) => {
      this.stop = () => {
        isStopped = true;
        lines.close();
        resolve(undefined);
      };
    });
    process.once('SIGINT', () => conversation.cancel().finally(() => process.exit(exitCodes.interrupted)));
    try {
      for await (const line of lines) {
        const turn = line.trim() ? await this.chat.act(line.replace(/^\ufeff/, ''), 'queue') : undefined;
        const end = turn && (await Promise.race([turn.ended, stopped]));
        if (end && end.status !== 'done') process.exitCode = exitCodes.error;
        if (isStopped || process.exitCode) break;
      }
    } finally {
      conversation.close();
      process.stdin.destroy();
    }
  }

  onQuestion({ wait }: Question): void {
    this.cli.explain('waiting', wait);
    process.exitCode = exitCodes.needsPerson;
    this.isBusy = true;
    this.stop();
  }

  leave(): void {
    this.stop();
  }
}

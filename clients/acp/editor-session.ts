import { addAbortListener } from 'node:events';
import type * as acp from '@agentclientprotocol/sdk';
import { explanationOf } from '../sdk/error.ts';
import { cancel } from '../sdk/follow.ts';
import {
  type ApiClient,
  Conversation,
  type ConversationListener,
  type JsonObject,
  type Question,
  type Session,
  type SessionEventOf,
  type StreamEvent,
} from '../sdk/index.ts';
import { answer } from '../sdk/questions.ts';
import { type Options, optionsOf } from './options.ts';
import { askPermission } from './permission.ts';
import { inputOf } from './prompt.ts';
import { Updates } from './updates.ts';

/** The failures that the protocol has a word for. Not `refusal`: it says that the prompt has left the history. */
const STOP_REASONS: Record<string, acp.StopReason> = {
  budget_exceeded: 'max_turn_requests',
  output_limit: 'max_tokens',
};

const COMMANDS: acp.AvailableCommand[] = [
  { name: 'compact', description: 'Replace the older history with a summary', input: { hint: 'what it must keep' } },
];

/** A session that an editor has open. It shows all that happens there, whichever client causes it. */
export class EditorSession implements ConversationListener {
  readonly conversation: Conversation;
  private updates: Updates;
  /** Each ends a prompt that the editor waits on. */
  private readonly prompts = new Set<(response: acp.PromptResponse) => void>();
  /** A question that the editor closed unanswered. It is put again when the person comes back. */
  private setAside: Question | undefined;
  private wasDisconnected = false;

  constructor(
    private readonly client: ApiClient,
    private readonly editor: acp.AgentContext,
    private readonly session: Session,
    private readonly models: () => string[],
    private servers: JsonObject | undefined,
  ) {
    this.conversation = new Conversation(client, session, this);
    this.updates = new Updates(session.workspace);
  }

  async options(): Promise<Options> {
    return optionsOf(await this.conversation.settings(), this.models());
  }

  /** Call it once the editor knows the session. */
  async begin(): Promise<void> {
    this.conversation.listen();
    this.askAgain();
    await this.send([{ sessionUpdate: 'available_commands_update', availableCommands: COMMANDS }]);
  }

  /** Sends the history. Runs and prompts under way carry on. */
  async load(servers: JsonObject | undefined, withdrawn: AbortSignal): Promise<void> {
    this.servers = servers;
    await this.offerServers();
    await this.conversation.replay(0, (event) => {
      withdrawn.throwIfAborted();
      if (event.seq === 1) this.updates = new Updates(this.session.workspace);
      return this.show(event, false);
    });
  }

  /** A prompt that is withdrawn has its own run cancelled, and no other. */
  async prompt(blocks: acp.ContentBlock[], withdrawn: AbortSignal): Promise<acp.PromptResponse> {
    withdrawn.throwIfAborted();
    const [first] = blocks;
    const command = first?.type === 'text' && /^\/compact(?:\s+(.*))?$/s.exec(first.text.trim());
    const { run, ended } = await (command
      ? this.conversation.compact(command[1])
      : this.conversation.say(inputOf(blocks, this.session.workspace)));
    this.askAgain();
    return new Promise((resolve, reject) => {
      this.prompts.add(resolve);
      addAbortListener(withdrawn, () => cancel(this.client, run.id).catch(reject));
      ended
        .then(({ status, error }) => {
          const stopReason = error ? STOP_REASONS[error.code] : status === 'done' ? 'end_turn' : 'cancelled';
          if (stopReason) resolve({ stopReason });
          else reject(error);
        }, reject)
        .finally(() => this.prompts.delete(resolve));
    });
  }

  async announceOptions(): Promise<void> {
    const { modes, configOptions } = await this.options();
    await this.send([
      { sessionUpdate: 'current_mode_update', currentModeId: modes.currentModeId },
      { sessionUpdate: 'config_option_update', configOptions },
    ]);
  }

  async onEvent(event: StreamEvent): Promise<void> {
    await this.show(event, 'runId' in event && this.conversation.owns(event.runId));
    if (event.type === 'pinned') await this.announceOptions();
    if (event.type === 'run_end') await this.announceUsage();
    if (event.type !== 'connection') return;
    // A daemon holds their environments and headers in memory only.
    if (event.state === 'open' && this.wasDisconnected) this.offerServers().catch((error) => this.onError(error));
    this.wasDisconnected = event.state !== 'open';
  }

  onQuestion(question: Question): void {
    this.ask(question).catch(() => question.over.aborted || this.tell(explanationOf(question.wait)));
  }

  onError(error: unknown): void {
    this.tell(explanationOf(error));
  }

  private async ask(question: Question): Promise<void> {
    const { wait, approval, over } = question;
    if (!approval) return this.tell(explanationOf(wait));
    const call = this.updates.callOf(approval, this.session.id);
    const given = await askPermission(this.editor, this.session.id, approval, call, over);
    if (given) return answer(this.client, approval, given);
    // An editor does this when it closes too, so only `session/cancel` ends the run.
    this.setAside = question;
    for (const end of over.aborted ? [] : this.prompts) end({ stopReason: 'cancelled' });
  }

  private askAgain(): void {
    if (this.setAside?.over.aborted === false) this.onQuestion(this.setAside);
    this.setAside = undefined;
  }

  private async offerServers(): Promise<void> {
    if (this.servers && !this.session.isReview) await this.conversation.choose(this.servers);
  }

  /** The editor shows its own prompt itself, and hears of that prompt's failure in the response. */
  private async show(event: StreamEvent, isOwn: boolean): Promise<void> {
    if (event.type === 'message' && (!isOwn || event.steerRunId)) await this.showMessage(event);
    await this.send(this.updates.of(event));
    if (event.type === 'run_end' && event.error && (!isOwn || event.error.code in STOP_REASONS)) {
      await this.send(this.updates.remark(explanationOf(event.error)));
    }
  }

  private async showMessage({ seq, text, images = [] }: SessionEventOf<'message'>): Promise<void> {
    const blocks: acp.ContentBlock[] = text ? [{ type: 'text', text }] : [];
    for (const { blob, mediaType } of images) {
      const { data } = await this.client.call('GET /v1/blobs/:hash', { params: { hash: blob } });
      blocks.push({ type: 'image', data, mimeType: mediaType });
    }
    // Without an id, an editor joins messages that have no reply between them.
    await this.send(blocks.map((content) => ({ sessionUpdate: 'user_message_chunk', messageId: `${seq}`, content })));
  }

  private async announceUsage(): Promise<void> {
    const request = { params: { id: this.session.id } };
    const [session, context] = await Promise.all([
      this.client.call('GET /v1/sessions/:id', request),
      // The run's end must reach the editor even if this cannot be told.
      this.client.call('GET /v1/sessions/:id/context', request).catch(() => undefined),
    ]);
    const { title, updatedAt, usage } = session;
    await this.send([{ sessionUpdate: 'session_info_update', title, updatedAt }]);
    const cost = usage.costUsd === null ? null : { amount: usage.costUsd, currency: 'USD' };
    if (context?.limit)
      await this.send([{ sessionUpdate: 'usage_update', used: context.tokens, size: context.limit, cost }]);
  }

  private tell(text: string): void {
    // It fails only when the editor has gone.
    this.send(this.updates.remark(text)).catch(() => {});
  }

  private async send(updates: acp.SessionUpdate[]): Promise<void> {
    for (const update of updates) await this.editor.notify('session/update', { sessionId: this.session.id, update });
  }
}

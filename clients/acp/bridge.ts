import { setTimeout as delay } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk';
import type { ApiClient, JsonObject, Session } from '../sdk/index.ts';
import { EditorSession } from './editor-session.ts';
import { type Options, SETTING_OF_OPTION } from './options.ts';
import { configOf } from './prompt.ts';

/** How long a new session waits for the providers' lists of models. A slower list follows as an update. */
const MODELS_WAIT_MS = 1_000;

/** The sessions of one editor. */
export class Bridge {
  private readonly sessions = new Map<string, EditorSession>();
  private models: string[] = [];
  private listing: Promise<unknown> | undefined;

  constructor(
    private readonly client: ApiClient,
    private readonly editor: acp.AgentContext,
  ) {}

  async create({ cwd, mcpServers }: acp.NewSessionRequest): Promise<acp.NewSessionResponse> {
    const body = { workspace: cwd, config: configOf(mcpServers), env: this.client.env };
    const [session] = await Promise.all([
      this.client.call('POST /v1/sessions', { body, repeatable: true }),
      this.listModels(),
    ]);
    return { sessionId: session.id, ...(await this.begin(this.open(session, body.config))) };
  }

  async load(
    { sessionId, mcpServers }: acp.LoadSessionRequest,
    withdrawn: AbortSignal,
  ): Promise<acp.LoadSessionResponse> {
    const [session] = await Promise.all([
      this.client.call('GET /v1/sessions/:id', { params: { id: sessionId } }),
      this.listModels(),
    ]);
    if (session.id !== sessionId) throw acp.RequestError.invalidParams(undefined, `Give the whole id, ${session.id}.`);
    const open = this.sessions.get(sessionId) ?? this.open(session);
    await open.load(configOf(mcpServers), withdrawn);
    return this.begin(open);
  }

  async list({ cwd, cursor }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    const query = { workspace: cwd ?? undefined, cursor: cursor ?? undefined };
    const { items, next } = await this.client.call('GET /v1/sessions', { query });
    // An editor makes a session whenever its panel opens. Those without a message have no title.
    const written = items.filter(({ title }) => title);
    return {
      sessions: written.map(({ id, workspace, title, updatedAt }) => ({
        sessionId: id,
        cwd: cwd ?? workspace,
        title,
        updatedAt,
      })),
      nextCursor: next,
    };
  }

  async set(sessionId: string, optionId: string, value: unknown): Promise<Options> {
    const key = SETTING_OF_OPTION.get(optionId);
    if (!key) throw acp.RequestError.invalidParams(undefined, `There is no option "${optionId}".`);
    const session = this.session(sessionId);
    await session.conversation.choose({ [key]: value });
    await session.announceOptions();
    return session.options();
  }

  session(id: string): EditorSession {
    const session = this.sessions.get(id);
    if (session) return session;
    throw acp.RequestError.sessionNotFound(id);
  }

  private open(session: Session, servers?: JsonObject): EditorSession {
    const open = new EditorSession(this.client, this.editor, session, () => this.models, servers);
    this.sessions.set(session.id, open);
    return open;
  }

  private async begin(session: EditorSession): Promise<Options> {
    const { models } = this;
    const options = await session.options();
    // An editor drops updates that come before the response.
    delay(0)
      .then(() => session.begin())
      .then(() => this.listing)
      .then(() => (models === this.models ? undefined : session.announceOptions()))
      .catch((error) => session.onError(error));
    return options;
  }

  private async listModels(): Promise<void> {
    this.listing ??= this.client.call('POST /v1/models', { body: { env: this.client.env }, repeatable: true }).then(
      ({ items }) => {
        this.models = items.map(({ model }) => model);
      },
      // Whatever is wrong, making the session reports it.
      () => {
        this.listing = undefined;
      },
    );
    await Promise.race([this.listing, delay(MODELS_WAIT_MS)]);
  }
}

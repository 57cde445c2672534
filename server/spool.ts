import { join } from 'node:path';
import type { Logger } from 'pino';
import { Projects } from './config/projects.ts';
import { Trust } from './config/trust.ts';
import type { UserConfigFile } from './config/user-config.ts';
import { Notifier } from './notify.ts';
import type { Accounts } from './providers/accounts.ts';
import type { Credentials } from './providers/credentials.ts';
import { Queue } from './queue/queue.ts';
import { type RunRecord, RunTable } from './queue/run-table.ts';
import { Reviews } from './reviews/reviews.ts';
import { Approvals } from './sessions/approvals.ts';
import { Changes } from './sessions/changes/changes.ts';
import { Worktrees } from './sessions/changes/worktrees.ts';
import { isMessageRun, MESSAGE_KIND } from './sessions/message-run.ts';
import { ConfigSource } from './sessions/pin/config-layers.ts';
import { ConfigViews } from './sessions/pin/config-views.ts';
import { Guidance } from './sessions/pin/guidance.ts';
import { McpDefinitions } from './sessions/pin/mcp-definitions.ts';
import { Pins } from './sessions/pin/pins.ts';
import { Resolver } from './sessions/pin/resolver.ts';
import type { Role } from './sessions/role.ts';
import { MessageExecutor } from './sessions/run/executor.ts';
import { Prefixes } from './sessions/run/prefixes.ts';
import { Retries } from './sessions/run/retries.ts';
import { RunEnvironments } from './sessions/run/run-environments.ts';
import { RunKeys } from './sessions/run/run-keys.ts';
import { Subagents } from './sessions/run/subagents.ts';
import { Sender } from './sessions/sender.ts';
import { SessionMaker } from './sessions/session-maker.ts';
import { SessionTable } from './sessions/session-table.ts';
import { Sessions } from './sessions/sessions.ts';
import { ContextViews } from './sessions/views/context-views.ts';
import { Feed } from './sessions/views/feed.ts';
import { RunViews } from './sessions/views/run-views.ts';
import { Search } from './sessions/views/search.ts';
import { SearchIndex } from './sessions/views/search-index.ts';
import { Transcripts } from './sessions/views/transcript.ts';
import { EventLog } from './store/event-log.ts';
import { Store } from './store/store.ts';
import { TeamClient } from './team/client.ts';
import { agent } from './tools/agent.ts';
import { plan } from './tools/plan.ts';
import { recall } from './tools/recall.ts';
import { skill } from './tools/skill.ts';
import { Toolbox } from './tools/toolbox.ts';
import { Processes } from './workspace/processes/processes.ts';
import { Snapshots } from './workspace/snapshots/snapshots.ts';

/**
 * All that stands on the store, from the bottom up. A part that is given `this` declares the few others that
 * it uses, and may reach one that is made after it only once it is called.
 */
export class Spool {
  readonly store: Store;
  readonly log: EventLog;
  readonly projects = new Projects();
  readonly configs: ConfigSource;
  readonly trust: Trust;
  readonly processes: Processes;
  readonly snapshots: Snapshots;
  readonly toolbox: Toolbox;
  readonly runs: RunTable;
  readonly queue: Queue;
  readonly sessionTable: SessionTable;
  readonly pins: Pins;
  readonly prefixes: Prefixes;
  readonly guidance: Guidance;
  readonly mcpDefinitions: McpDefinitions;
  readonly environments: RunEnvironments;
  readonly runKeys: RunKeys;
  readonly retries: Retries;
  readonly feed: Feed;
  readonly transcripts: Transcripts;
  readonly searchIndex: SearchIndex;
  readonly search: Search;
  readonly runViews: RunViews;
  readonly sessions: Sessions;
  readonly changes: Changes;
  readonly worktrees: Worktrees;
  readonly approvals: Approvals = new Approvals(this);
  readonly subagents: Subagents = new Subagents(this);
  readonly resolver: Resolver = new Resolver(this);
  readonly configViews: ConfigViews = new ConfigViews(this);
  readonly contextViews: ContextViews = new ContextViews(this);
  readonly maker: SessionMaker = new SessionMaker(this);
  readonly sender: Sender = new Sender(this);
  private readonly notifier: Notifier = new Notifier(this);
  readonly team: TeamClient;
  readonly reviews: Reviews;
  readonly reviewer: Role;

  constructor(
    readonly home: string,
    readonly config: UserConfigFile,
    readonly credentials: Credentials,
    readonly accounts: Accounts,
    readonly logger: Logger,
  ) {
    const store = Store.open(join(home, 'spool.db'));
    this.store = store;
    this.log = new EventLog(store);
    this.configs = new ConfigSource(home, config, this.projects);
    this.trust = new Trust(store);
    this.processes = new Processes(store);
    this.snapshots = new Snapshots(home);
    this.toolbox = new Toolbox(this, [plan, recall, skill, agent]);
    this.runs = new RunTable(store);
    this.queue = new Queue(store, this.runs, {
      total: () => config.latestValid()?.queue.max_concurrent ?? Infinity,
      ofLane: (lane) =>
        lane.startsWith('mutex:') ? 1 : (config.latestValid()?.providers[lane]?.max_concurrent ?? Infinity),
    });
    this.sessionTable = new SessionTable(store, this.log);
    this.pins = new Pins(this.log);
    this.prefixes = new Prefixes(store, this.log, this.pins);
    this.guidance = new Guidance(home);
    this.mcpDefinitions = new McpDefinitions(this.configs, this.trust);
    this.environments = new RunEnvironments(store, config);
    this.runKeys = new RunKeys(credentials, config, this.runs, this.queue);
    this.retries = new Retries(store);
    this.feed = new Feed(this.log);
    this.transcripts = new Transcripts(this.log);
    this.searchIndex = new SearchIndex(store, this.log);
    this.search = new Search(store, this.searchIndex);
    this.runViews = new RunViews(this);
    this.sessions = new Sessions(this);
    this.changes = new Changes(this);
    this.worktrees = new Worktrees(this);
    this.team = new TeamClient(this);
    this.reviews = new Reviews(this);
    this.reviewer = this.reviews.role;

    this.queue.on('fault', (err) => logger.error({ err }, 'queue fault'));
    this.queue.on('change', (run) => this.onRunChange(run));
    this.queue.on('clockSetBack', (ms) => this.retries.bringPausesForward(ms));
  }

  /** Carries on with all that the last daemon left. */
  async resume(): Promise<void> {
    const { queue, config } = this;
    await this.processes.recover().catch((error) => {
      queue.refuseRuns(error);
      throw error;
    });
    queue.on('resumed', () => this.reviews.resume());
    queue.start({ [MESSAGE_KIND]: new MessageExecutor(this), ...this.reviews.executors });
    // This also fills the slots that a raised limit has added.
    config.on('change', () => queue.wakeAll('config'));
    this.team.resume();
    await this.sessionTable.logs.sweep();
    await this.changes.collect();
  }

  async close(): Promise<void> {
    this.reviews.stop();
    await this.queue.stop();
    await Promise.all([this.team.close(), this.processes.close()]);
    this.store.close();
  }

  private onRunChange(run: RunRecord): void {
    const { id, sessionId, status, error, wait, activeMs } = run;
    if (status === 'queued' || status === 'running') return;
    // Codes only: a provider's message may quote the prompt.
    this.logger.info({ run: id, session: sessionId, cause: error?.code ?? wait?.reason, activeMs }, `run ${status}`);
    if (!isMessageRun(run)) return;
    if (run.state.parentRunId) this.subagents.reconsider(run.state.parentRunId);
    else if (this.config.latestValid()?.notify) {
      const session = this.sessionTable.find(run.sessionId);
      if (session?.written) this.notifier.tell(this.runViews.present(run), session.workspace);
    }
  }
}

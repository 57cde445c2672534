import type { Logger } from 'pino';
import type { Projects } from '../config/projects.ts';
import type { Trust } from '../config/trust.ts';
import type { UserConfigFile } from '../config/user-config.ts';
import type { Queue } from '../queue/queue.ts';
import type { RunTable } from '../queue/run-table.ts';
import type { ConfigSource } from '../sessions/pin/config-layers.ts';
import type { Pins } from '../sessions/pin/pins.ts';
import type { Resolver } from '../sessions/pin/resolver.ts';
import type { RunEnvironments } from '../sessions/run/run-environments.ts';
import type { Sender } from '../sessions/sender.ts';
import type { SessionMaker } from '../sessions/session-maker.ts';
import type { SessionTable } from '../sessions/session-table.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { RunViews } from '../sessions/views/run-views.ts';
import type { EventLog } from '../store/event-log.ts';
import type { Store } from '../store/store.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { Processes } from '../workspace/processes/processes.ts';
import type { Snapshots } from '../workspace/snapshots/snapshots.ts';
import type { Attempts } from './attempts.ts';
import type { Checkouts } from './checkouts.ts';
import type { Inputs } from './inputs.ts';
import type { SharedVerdicts } from './shared-verdicts.ts';
import type { UnseenFiles } from './unseen-files.ts';
import type { Verdicts } from './verdicts.ts';
import type { VerificationTable } from './verification-table.ts';
import type { VerificationViews } from './views.ts';

/** What reviews stand on. */
export interface Ground {
  home: string;
  config: UserConfigFile;
  configs: ConfigSource;
  projects: Projects;
  trust: Trust;
  store: Store;
  log: EventLog;
  runs: RunTable;
  queue: Queue;
  snapshots: Snapshots;
  processes: Processes;
  toolbox: Toolbox;
  sessionTable: SessionTable;
  pins: Pins;
  sessions: Sessions;
  resolver: Resolver;
  maker: SessionMaker;
  sender: Sender;
  runViews: RunViews;
  environments: RunEnvironments;
  team: SharedVerdicts;
  logger: Logger;
}

export interface Parts extends Ground {
  table: VerificationTable;
  attempts: Attempts;
  verdicts: Verdicts;
  views: VerificationViews;
  inputs: Inputs;
  checkouts: Checkouts;
  unseen: UnseenFiles;
  referenceOf(sessionId: string): string;
  onFault(error: unknown): void;
}

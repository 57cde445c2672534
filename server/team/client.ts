import type { Environment } from '../contract/common.ts';
import { problemOf, SpoolError } from '../contract/errors.ts';
import type { TeamLogin, TeamPush, TeamStatus } from '../contract/team.ts';
import { filedUnder, type SharedVerdict, type TeamAnswer, TokenHolder, type Wanted } from '../contract/team-store.ts';
import type { Store } from '../store/store.ts';
import { findWorkspace } from '../workspace/root.ts';
import { type Access, accessOf, LoginFile, storeToken, storeUrl } from './access.ts';
import { Courier } from './courier.ts';
import { OfflineCopy } from './offline-copy.ts';
import { Outbox } from './outbox.ts';
import { ask, fetchRecords, isUnreachable } from './remote.ts';
import { type Candidate, settleAll } from './standing.ts';

interface Caller {
  workspace: string;
  env?: Environment;
}

/** The daemon's side of a team store. */
export class TeamClient {
  private readonly store: Store;
  private readonly logins: LoginFile;
  private readonly copy: OfflineCopy;
  private readonly outbox: Outbox;
  private readonly couriers = new Map<string, Courier>();
  /** By workspace, what its last caller had. A token from an environment is held nowhere else. */
  private readonly lent = new Map<string, Access>();

  constructor({ home, store }: { home: string; store: Store }) {
    this.store = store;
    this.logins = new LoginFile(home);
    this.copy = new OfflineCopy(store);
    this.outbox = new Outbox(store);
  }

  /** Carries on with what the last daemon left unsent. */
  resume(): void {
    for (const workspace of this.outbox.waitingWorkspaces()) void this.courier(workspace).deliver();
  }

  /** A delivery that is cut short is repeated by the next daemon. */
  close(): void {
    for (const courier of this.couriers.values()) courier.cancelNext();
  }

  /** Asks about all of a verification's keys at once. Where the store cannot be asked, the offline copy answers. */
  async lookUp(wanted: Wanted[], { workspace, env }: Caller): Promise<TeamAnswer> {
    const access = accessOf(env, this.logins.get(workspace));
    const url = access?.url ?? this.copy.urlOf(workspace);
    if (!url) return { verdicts: [], notes: new Map(), warnings: [] };

    const keys = [...new Set(wanted.map((check) => check.filedUnder))];
    const warnings: string[] = [];
    if (access) {
      try {
        await this.copy.refresh(url, keys, () => fetchRecords(access, keys, warnings));
        this.use(workspace, access).lookedUp(true);
      } catch (error) {
        if (!isUnreachable(error)) throw error;
        warnings.push(`${error.message} Verdicts kept from it still count; the rest is reviewed here.`);
        this.use(workspace, access).lookedUp(false);
      }
    }
    return settleAll(wanted, this.known(workspace, url, keys), warnings);
  }

  /** Called within the write that stores a verdict made here. */
  made(verdict: SharedVerdict, { workspace, forced }: { workspace: string; forced: boolean }): void {
    const url = this.copy.urlOf(workspace);
    if (!url) return;
    const replaced = forced ? this.known(workspace, url, [filedUnder(verdict)]).map(({ id }) => id) : [];
    this.outbox.add(workspace, { ...verdict, supersedes: [...new Set([...verdict.supersedes, ...replaced])] });
    this.courier(workspace).deliverSoon();
  }

  /** Waits briefly for the outbox, since a CI machine may not outlive its verification. Gives warnings. */
  async sent(workspace: string): Promise<string[]> {
    if (!this.copy.urlOf(workspace)) return [];
    const refusals = await this.courier(workspace).finish();
    const warnings = refusals.map((reason) => `The team store refused a verdict. ${reason}`);
    const { waiting } = this.outbox.summary(workspace);
    if (waiting > 0) warnings.push(`Verdicts not yet in the team store: ${waiting}. See \`spool team status\`.`);
    return warnings;
  }

  /** Saves nothing unless the store knows the token. */
  async login(request: TeamLogin): Promise<TeamStatus> {
    const workspace = findWorkspace(request.workspace).root;
    const access = { url: storeUrl(request.url, 'The URL'), token: storeToken(request.token, 'The token') };
    const holder = await ask(access, '/v1/whoami', TokenHolder);
    this.logins.set(workspace, access);
    this.outbox.retryRefused(workspace);
    void this.use(workspace, access).deliver();
    return { ...this.describe(workspace, access.url), source: 'login', holder, problem: null };
  }

  logout(folder: string): { workspace: string; url: string | null; unsent: number } {
    const workspace = findWorkspace(folder).root;
    const { url, waiting } = this.describe(workspace, this.logins.get(workspace)?.url);
    this.logins.set(workspace, undefined);
    this.lent.delete(workspace);
    this.copy.leave(workspace);
    return { workspace, url, unsent: waiting };
  }

  async status({ workspace: folder, env }: Caller): Promise<TeamStatus> {
    const workspace = findWorkspace(folder).root;
    const login = this.logins.get(workspace);
    const access = accessOf(env, login);
    const status = { ...this.describe(workspace, access?.url), holder: null, problem: null };
    if (!access) return { ...status, source: null };
    const source = access === login ? 'login' : 'environment';
    try {
      return { ...status, source, holder: await ask(access, '/v1/whoami', TokenHolder) };
    } catch (error) {
      if (!(error instanceof SpoolError)) throw error;
      return { ...status, source, problem: problemOf(error) };
    }
  }

  /** Sends the outbox now, and with it every verdict of the workspace, such as those from before the login. */
  async push({ workspace: folder, env }: Caller, madeIn: (workspace: string) => SharedVerdict[]): Promise<TeamPush> {
    const workspace = findWorkspace(folder).root;
    const access = accessOf(env, this.logins.get(workspace));
    if (!access) {
      const hint = 'Run `spool team login URL` there, or set SPOOL_TEAM_URL and SPOOL_TEAM_TOKEN.';
      throw new SpoolError('no_team', `${workspace} is not logged in to a team store.`, hint);
    }
    await ask(access, '/v1/whoami', TokenHolder);
    const courier = this.use(workspace, access);
    this.store.write(() => {
      this.outbox.retryRefused(workspace);
      for (const verdict of madeIn(workspace)) this.outbox.add(workspace, verdict);
    });
    const { added, error } = await courier.deliver();
    if (error) throw error;
    return { url: access.url, published: added, refused: this.outbox.summary(workspace).refused };
  }

  private describe(workspace: string, url = this.copy.urlOf(workspace)) {
    return { workspace, url: url ?? null, kept: url ? this.copy.count(url) : 0, ...this.outbox.summary(workspace) };
  }

  private known(workspace: string, url: string, keys: string[]): Candidate[] {
    return [...this.copy.records(url, keys), ...this.outbox.verdicts(workspace, keys)];
  }

  private use(workspace: string, access: Access): Courier {
    this.copy.join(workspace, access.url);
    this.lent.set(workspace, access);
    return this.courier(workspace);
  }

  private courier(workspace: string): Courier {
    const { store, outbox, copy } = this;
    const courier =
      this.couriers.get(workspace) ?? new Courier(workspace, { store, outbox, copy }, () => this.accessFor(workspace));
    this.couriers.set(workspace, courier);
    return courier;
  }

  /** After a restart, the daemon's own environment counts too, but only for the store that the workspace chose. */
  private accessFor(workspace: string): Access | undefined {
    const url = this.copy.urlOf(workspace);
    const ofUrl = (access: Access | undefined) => (access?.url === url ? access : undefined);
    return this.lent.get(workspace) ?? ofUrl(this.logins.get(workspace)) ?? ofUrl(accessOf(process.env as Environment));
  }
}

import type { RunStatus } from '../../server/contract/runs.ts';

export interface ReferenceRun {
  session: string | null;
  lane: string;
  steers: boolean;
  status: RunStatus;
  crashes: number;
  host?: ReferenceRun;
  cancelling?: boolean;
  /** Infinity for one that has to be woken. */
  asleepUntil?: number | undefined;
}

const isOpen = ({ status }: ReferenceRun): boolean => ['queued', 'running', 'waiting'].includes(status);

/** What the queue promises, in arrays, with no store and nothing asynchronous. Call `dispatch` after each change. */
export class ReferenceQueue {
  readonly runs: ReferenceRun[] = [];
  /** Those that lack only a slot. */
  private line: ReferenceRun[] = [];

  constructor(private readonly limits: { total: number; ofLane: (lane: string) => number }) {}

  get executing(): ReferenceRun[] {
    return this.runs.filter(({ status, host }) => status === 'running' && !host);
  }

  accept({ session, lane, steers }: Pick<ReferenceRun, 'session' | 'lane' | 'steers'>): void {
    const isBusy = this.openIn(session).length > 0;
    const run: ReferenceRun = { session, lane, steers: steers && isBusy, status: 'queued', crashes: 0 };
    this.runs.push(run);
    if (!isBusy) this.line.push(run);
  }

  cancel(named: ReferenceRun): void {
    const run = named.host ?? named;
    if (run.status === 'running') run.cancelling = true;
    else if (isOpen(run)) this.end(run, 'cancelled');
  }

  end(run: ReferenceRun, status: RunStatus): void {
    const hadSession = run.status !== 'queued' || this.line.includes(run);
    for (const each of this.runs.filter((other) => other === run || other.host === run)) each.status = status;
    run.asleepUntil = undefined;
    this.line = this.line.filter((other) => other !== run);
    const rest = this.openIn(run.session);
    const next = rest.find(({ steers }) => steers) ?? rest[0];
    if (hadSession && next) this.line.push(next);
  }

  suspend(run: ReferenceRun, asleepUntil: number): void {
    if (run.cancelling) this.end(run, 'cancelled');
    else Object.assign(run, { status: 'waiting', asleepUntil });
  }

  wake(run: ReferenceRun): void {
    if (run.asleepUntil === undefined) return;
    run.asleepUntil = undefined;
    this.line.push(run);
  }

  absorbSteers(host: ReferenceRun): void {
    for (const run of this.openIn(host.session))
      if (run.steers && run.status === 'queued') Object.assign(run, { status: 'running', host });
  }

  restart(crashed: boolean): void {
    for (const run of this.executing) {
      if (run.cancelling) this.end(run, 'cancelled');
      else if (crashed && run.crashes === 3) this.end(run, 'failed');
      else this.line.push(Object.assign(run, { status: 'waiting', crashes: run.crashes + Number(crashed) }));
    }
  }

  dispatch(now: number): void {
    const due = this.runs.filter(({ asleepUntil = Infinity }) => asleepUntil <= now);
    for (const run of due.sort((a, b) => Number(a.asleepUntil) - Number(b.asleepUntil))) this.wake(run);
    const hasRoom = ({ lane }: ReferenceRun) =>
      this.executing.filter((run) => run.lane === lane).length < this.limits.ofLane(lane);
    while (this.executing.length < this.limits.total) {
      const next = this.line.find(hasRoom);
      const together = next ? [next, ...this.executing] : [];
      if (!next || (together.length > 1 && together.some(({ crashes }) => crashes === 3))) return;
      next.status = 'running';
      this.line.splice(this.line.indexOf(next), 1);
    }
  }

  private openIn(session: string | null): ReferenceRun[] {
    return this.runs.filter((run) => session !== null && run.session === session && isOpen(run));
  }
}

import type { UserConfigFile } from '../../config/user-config.ts';
import type { Environment } from '../../contract/common.ts';
import { findProvider, providerNames } from '../../providers/registry.ts';
import type { Store } from '../../store/store.ts';
import { withoutSecrets } from '../pin/secrets.ts';

const OWN_TOKENS = ['SPOOL_TOKEN', 'SPOOL_TEAM_TOKEN'];

/** The environment of each run's caller. What is not secret is stored; the rest lasts as long as the daemon. */
export class RunEnvironments {
  private readonly whole = new Map<string, Environment>();

  constructor(
    private readonly store: Store,
    private readonly config: UserConfigFile,
  ) {}

  /** What may be stored, or given to a program. */
  scrub(variables: Environment): Environment {
    return withoutSecrets(variables, this.keyNames());
  }

  keep(runId: string, variables: Environment | undefined): void {
    if (!variables) return;
    this.store.run('INSERT INTO run_environments VALUES (?, ?)', runId, JSON.stringify(this.scrub(variables)));
    this.whole.set(runId, variables);
  }

  /** The caller's, as far as it is still known. Undefined for a caller who sent none. */
  callersOf(runId: string): Environment | undefined {
    const sql = 'SELECT variables FROM run_environments WHERE run_id = ?';
    return (
      this.whole.get(runId) ??
      JSON.parse(this.store.get<{ variables: string }>(sql, runId)?.variables ?? 'null') ??
      undefined
    );
  }

  /** For a program that the run starts. `passed` names secrets to let through, which provider keys never are. */
  forChild(runId: string, passed: string[] = []): Environment {
    const variables = this.callersOf(runId) ?? (process.env as Environment);
    const keyNames = this.keyNames();
    const allowed = Object.entries(variables).filter(([name]) => passed.includes(name) && !keyNames.includes(name));
    return { ...this.scrub(variables), ...Object.fromEntries(allowed), SPOOL_RUN: runId };
  }

  forget(runId: string): void {
    this.whole.delete(runId);
    this.store.run('DELETE FROM run_environments WHERE run_id = ?', runId);
  }

  private keyNames(): string[] {
    const config = this.config.latestValid();
    if (!config) return OWN_TOKENS;
    const builtIn = { ...config, providers: {} };
    return [
      ...OWN_TOKENS,
      ...providerNames(builtIn).flatMap((name) => findProvider(builtIn, name).keyVariable ?? []),
      ...Object.values(config.providers).flatMap(({ api_key_env }) => api_key_env ?? []),
    ];
  }
}

import { statfsSync, statSync } from 'node:fs';
import type { UserConfigFile } from './config/user-config.ts';
import type { Environment } from './contract/common.ts';
import type { DoctorCheck } from './contract/daemon.ts';
import { messageOf, SpoolError } from './contract/errors.ts';
import type { Accounts } from './providers/accounts.ts';
import { originOf } from './providers/credentials.ts';
import { splitModel } from './providers/endpoint.ts';
import type { Spool } from './spool.ts';
import { spoolVersion } from './store/package.ts';
import { explainStoreError } from './store/store-error.ts';

const LOW_DISK_BYTES = 200 * 1024 * 1024;

export interface Patient {
  home: string;
  config: UserConfigFile;
  accounts: Accounts;
  stored(): Spool;
}

type Finding = Partial<Omit<DoctorCheck, 'name'>> & { message: string };

/** A check passes unless it says otherwise or throws. None contacts a provider. */
const checks: Record<string, (patient: Patient, env?: Environment) => Finding | Promise<Finding>> = {
  daemon: () => ({
    message: `Spool ${spoolVersion} on Node ${process.versions.node}`,
    details: { version: spoolVersion, node: process.versions.node, pid: process.pid },
  }),

  state({ home }) {
    const { bavail, bsize } = statfsSync(home);
    const details = { home, freeBytes: bavail * bsize };
    if (statSync(home).mode & 0o077)
      return { status: 'WARN', message: `Others can look into ${home}. Run chmod 700 on it.`, details };
    if (details.freeBytes < LOW_DISK_BYTES)
      return { status: 'WARN', message: `The disk that holds ${home} is nearly full.`, details };
    return { message: home, details };
  },

  async store({ stored }) {
    const bytes = await stored().store.checkIntegrity();
    return { message: 'spool.db is sound', details: { bytes } };
  },

  config({ config }) {
    config.current();
    return {
      message: statSync(config.path, { throwIfNoEntry: false })
        ? `${config.path} is valid`
        : 'No config.toml, so the defaults apply',
    };
  },

  model({ config, accounts }, env) {
    const model = config.current().model ?? accounts.defaultModel(env);
    const { access } = accounts.access(splitModel(model).provider, env);
    const origin = originOf(access.baseUrl);
    const key = {
      caller: 'a key from your environment',
      stored: 'a stored key',
      daemon: "a key from the daemon's environment",
    };
    return {
      message: `${model} at ${origin}, with ${access.source ? key[access.source] : 'no key'}`,
      details: { model, origin },
    };
  },

  sandbox: ({ stored }) => stored().toolbox.examine(),
  sessions: ({ stored }) => stored().reviews.collector.examineSessions(),
  limits: ({ stored }) => stored().reviews.collector.examineLimits(),

  queue({ stored }) {
    const { runs } = stored();
    const details = runs.countByStatus();
    const stuck = runs.open().find(({ wait }) => wait?.hint);
    if (stuck)
      return { status: 'WARN', message: `${stuck.id} needs you. ${stuck.wait?.message} ${stuck.wait?.hint}`, details };
    return { message: `${details.running} running, ${details.waiting} waiting, ${details.queued} queued`, details };
  },
};

export const examine = (patient: Patient, env?: Environment): Promise<DoctorCheck[]> =>
  Promise.all(
    Object.entries(checks).map(async ([name, check]): Promise<DoctorCheck> => {
      try {
        return { name, status: 'PASS', details: {}, ...(await check(patient, env)) };
      } catch (thrown) {
        const error = explainStoreError(thrown);
        const message = error instanceof SpoolError ? `${error.message} ${error.hint}` : messageOf(error);
        return { name, status: 'FAIL', message, details: {} };
      }
    }),
  );

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { put } from '../lib/files.mjs';
import { launch, outputOf } from '../lib/processes.mjs';

const GIT_SETTINGS = ['user.name=a', 'user.email=a@example.com', 'gc.auto=0'].flatMap((each) => ['-c', each]);

export const git = (box, ...args) => outputOf(launch(box, 'git', [...GIT_SETTINGS, ...args]));

/** Gives each path an eval by an agent, who finds nothing. */
export async function declare(box, paths) {
  const evals = { review: { kind: 'agent', instruction: 'Look for faults.' } };
  const artifacts = Object.fromEntries(paths.map((path, n) => [`a${n}`, { path, evals }]));
  put(join(box.work, 'spool.toml'), stringify({ artifacts }));
  await box.script({ text: '{"verdict":"GREEN"}' });
}

export async function verify(spool, box, options) {
  const verification = await spool.api('/v1/verifications?wait=true', { workspace: box.work, ...options });
  const { status, checks } = verification;
  assert.equal(status, 'GREEN', JSON.stringify(checks.find((check) => check.status !== 'GREEN')?.error));
  return verification;
}

import { resolve } from 'node:path';
import type { AgentEval } from '../config/artifacts.ts';
import { parseProject, projectFile } from '../config/projects.ts';
import type { ProjectConfig } from '../config/schema.ts';
import type { Environment, JsonObject } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Pin } from '../contract/settings.ts';
import { placeOf } from '../sessions/session-table.ts';
import { askGit, resolveCommit } from '../workspace/git.ts';
import type { Snapshot } from '../workspace/snapshots/snapshots.ts';
import { DISMISSALS_FILE, type Dismissals, parseDismissals, readDismissals } from './dismissals.ts';
import type { Side } from './git-files.ts';
import type { Parts } from './parts.ts';
import { REVIEWER_TOOLS, reviewerInstructions } from './prompt.ts';
import { isOfWorkingTree, type Request } from './task.ts';

/** The files that a verification is about, and the config that goes with them. */
export interface Subject {
  name: string;
  workspace: string;
  isWorkingTree: boolean;
  /** Where git has the same files. */
  side: Side;
  snapshot: Snapshot;
  /** Who keeps the snapshot. */
  owner: string;
  denyRead: string[];
  project: ProjectConfig;
  /** How errors refer to `project`. */
  projectFile: string;
  /** Those of the commit, if one is checked. */
  dismissals?: Dismissals | undefined;
  /** `source` is how errors refer to the choices. */
  reviewerPin(choices: Pick<AgentEval, 'model' | 'profile' | 'budget'>, source: string): Promise<Pin>;
}

/** A commit is checked by its own declarations and dismissals. */
async function configAt(root: string, ref: string) {
  const commit = await resolveCommit(root, ref);
  if (!commit) {
    throw new SpoolError(
      'invalid_request',
      `"${ref}" is not a commit in ${root}.`,
      'Give --commit a branch, a tag or a hash.',
    );
  }
  const name = `commit ${commit.slice(0, 12)}`;
  const [declared = '', dismissed = ''] = await Promise.all(
    ['spool.toml', DISMISSALS_FILE].map((file) => askGit(root, ['cat-file', 'blob', `${commit}:${file}`])),
  );
  if (Math.max(declared.length, dismissed.length) > limits.configFileBytes) {
    throw new SpoolError(
      'too_large',
      `A config file of ${name} is over ${limits.configFileBytes} bytes.`,
      'Make it smaller.',
    );
  }
  const file = `${projectFile(root)} of ${name}`;
  const dismissals = parseDismissals(dismissed, `${DISMISSALS_FILE} of ${name}`);
  return { commit, name, projectFile: file, project: parseProject(declared, file), dismissals };
}

export async function takeSubject(
  parts: Parts,
  request: Request,
  env: Environment | undefined,
  owner: string,
): Promise<Subject> {
  const { configs, projects, snapshots, resolver, toolbox } = parts;
  const { workspace, profile, config = {} } = request;
  const isWorkingTree = isOfWorkingTree(request);
  const committed = request.commit === undefined ? undefined : await configAt(workspace, request.commit);
  // Read now, so that a broken file is refused before anything is paid for.
  if (!committed) readDismissals(workspace);
  const project = committed?.project ?? projects.current(workspace);
  const files = configs.current(workspace, project);
  // What is denied today stays hidden in an older commit too.
  const deniedNow = committed ? configs.latestValid(workspace).denyRead() : [];
  const denyRead = [
    ...new Set([...files.denyRead(profile), ...(files.flags(request).layer.settings.deny_read ?? []), ...deniedNow]),
  ];

  const source = { root: workspace, denyRead };
  // `git commit --all` stages into an index of its own, which it names to its hooks.
  const index = env?.GIT_INDEX_FILE && resolve(workspace, env.GIT_INDEX_FILE);
  const snapshot = await (committed
    ? snapshots.takeCommit(source, committed.commit, owner)
    : isWorkingTree
      ? snapshots.take(source, owner)
      : snapshots.takeStaged(source, owner, index));
  const side: Side = committed
    ? { commit: committed.commit }
    : isWorkingTree
      ? { untracked: true }
      : { staged: true, indexFile: index };

  const reviewerPin: Subject['reviewerPin'] = async (declared, at) => {
    const budget = { ...declared.budget, ...(config.budget as JsonObject | undefined) };
    // The caller's choices go over the eval's.
    const chosen = { ...(declared.model && !profile && { model: declared.model }), ...config, budget };
    try {
      const pin = await resolver.reviewerPin(
        placeOf(workspace),
        { config: chosen, profile: profile ?? declared.profile, env },
        project,
      );
      const tools = toolbox.schemas().filter(({ name }) => REVIEWER_TOOLS.includes(name));
      return { ...pin, tools, config: { ...pin.config, instructions: reviewerInstructions } };
    } catch (error) {
      throw explain(error, at, request);
    }
  };
  return {
    ...{ name: isWorkingTree ? 'the working tree' : 'what is staged', projectFile: projectFile(workspace), project },
    ...{ ...committed, workspace, isWorkingTree, side, snapshot, owner, denyRead, reviewerPin },
  };
}

function explain(error: unknown, source: string, { reuseOnly }: Request): unknown {
  if (!(error instanceof SpoolError)) return error;
  if (error.code !== 'no_model') {
    return new SpoolError(error.code, `${source}: ${error.message.replace(/^The given settings: /, '')}`, error.hint);
  }
  if (!reuseOnly) return error;
  const hint = 'Set `model` in spool.toml, so that every machine asks for the same verdicts. No key is needed.';
  return new SpoolError(
    'no_model',
    'The project names no model, and a verdict belongs to the model that gave it.',
    hint,
  );
}

import { relative, resolve } from 'node:path';
import type { Prefix } from '../../context/prefix.ts';
import type { Settings } from '../../contract/settings.ts';
import { asObject, parseJson } from '../../providers/json.ts';
import { contentOf } from '../../providers/wires.ts';
import { sha256 } from '../../store/hash.ts';
import type { Note } from '../message.ts';
import { foldersDownTo, type Guidance, USERS_OWN } from '../pin/guidance.ts';
import type { Place } from '../session-table.ts';

/** Something that the model should know and that can change. An empty stamp says that it no longer holds. */
export type Fact = Note & { stamp: string };

const AGENTS_MD = 'agents_md:';

const WHAT_IS_ALLOWED = {
  'read-only': 'You may read, but change nothing.',
  'workspace-write': 'You may change files in the workspace. Commands run in a sandbox.',
  'full-access': 'Commands run with no sandbox.',
};

const fact = (topic: string, text: string): Fact => ({ topic, text, stamp: sha256(text).slice(0, 12) });

function today(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** The folders that the latest reply's calls named, and those above them. */
function touchedFolders({ recent: [reply] }: Prefix, root: string): string[] {
  if (reply?.type !== 'reply') return [];
  return contentOf(reply).calls.flatMap((call) => {
    const { path } = asObject(parseJson(call.arguments));
    const inside = typeof path === 'string' && path.length < 1024 ? relative(root, resolve(root, path)) : '..';
    return inside.split('/')[0] === '..' || inside.split('/')[0] === USERS_OWN ? [] : foldersDownTo(inside);
  });
}

/** What the segment has not told the model yet, or has told it otherwise. */
export async function untoldFacts(
  guidance: Guidance,
  { workspace, folder }: Place,
  config: Settings,
  prefix: Prefix,
  onProblem: (message: string) => void,
): Promise<Fact[]> {
  const where = `The workspace is ${workspace}, on ${process.platform}.${folder && ` The user is in its folder ${folder}.`}`;
  const facts = [
    fact('date', `Today is ${today()}.`),
    fact('workspace', `${where} Permissions: ${config.permissions}. ${WHAT_IS_ALLOWED[config.permissions]}`),
  ];
  const told = [...prefix.told.keys()]
    .filter((topic) => topic.startsWith(AGENTS_MD))
    .map((topic) => topic.slice(AGENTS_MD.length));
  for (const each of new Set([USERS_OWN, ...foldersDownTo(folder), ...told, ...touchedFolders(prefix, workspace)])) {
    const file = config.features.agents_md ? guidance.agentsFile(workspace, each, config, onProblem) : undefined;
    const whose =
      each === USERS_OWN
        ? "The user's own instructions"
        : `The project's instructions for ${each === '.' ? 'all of it' : `${each}/`}`;
    facts.push(
      file
        ? {
            topic: AGENTS_MD + each,
            stamp: file.hash.slice(0, 12),
            text: `${whose}, from ${file.name}:\n\n${file.text}`,
          }
        : { topic: AGENTS_MD + each, stamp: '', text: `${whose} no longer apply.` },
    );
  }
  const skills = config.features.skills ? await guidance.skills(workspace, config, onProblem) : [];
  // With its hash, so that an edit to a skill's body is told too.
  const list = skills
    .map(({ name, description, hash }) => `- ${name} (version ${hash.slice(0, 6)}): ${description}`)
    .join('\n');
  facts.push(
    list
      ? fact(
          'skills',
          `When a skill fits the task, first read it with the \`skill\` tool, and again if its version changes:\n${list}`,
        )
      : { topic: 'skills', stamp: '', text: 'There are no skills any more.' },
  );
  return facts.filter(({ topic, stamp }) => stamp !== (prefix.told.get(topic) ?? ''));
}

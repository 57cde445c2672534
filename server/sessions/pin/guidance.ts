import { readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { readTypedFile, stampOf } from '../../config/parse.ts';
import { messageOf } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Pin, Settings } from '../../contract/settings.ts';
import { sha256 } from '../../store/hash.ts';
import { ToolError } from '../../tools/tool.ts';
import { Workspace } from '../../workspace/workspace.ts';
import type { Place } from '../session-table.ts';

/** Stands for the state folder among a workspace's folders. */
export const USERS_OWN = '~';
const SKILL_FOLDERS = ['.agents/skills', '.claude/skills'];

export interface GuidanceFile {
  /** From the root, or under `USERS_OWN`. */
  name: string;
  text: string;
  hash: string;
}

export interface Skill extends GuidanceFile {
  description: string;
  folder: string;
}

/** The root, and each folder on the way down to `folder`. */
export const foldersDownTo = (folder: string): string[] =>
  folder === '' || folder === '.' ? ['.'] : [...foldersDownTo(dirname(folder)), folder];

async function describe(text: string): Promise<string> {
  const [, frontMatter = '', body = text] = text.match(/^---\n([\s\S]*?)\n---\n?([\s\S]*)/) ?? [];
  // People write `description: Use when: x #1`, which YAML refuses or cuts short. So a plain line is taken as it is.
  const line = frontMatter.match(/^description: *([^\s"'>|].*)$(?!\n[ \t])/m)?.[1];
  const written = line ?? (await import('yaml')).parseDocument(frontMatter).get('description');
  return String(written ?? body.trim().split('\n')[0])
    .replace(/\s+/g, ' ')
    .trim()
    .slice(0, 1024);
}

/** AGENTS.md files and skills, as they are at each call. A file is read again only when it has changed. */
export class Guidance {
  private readonly files = new LRUCache<
    string,
    { text: string; hash: string; description?: string; visibleUnder?: string[] }
  >({
    maxSize: 8 * 1024 * 1024,
    sizeCalculation: ({ text }) => text.length + 100,
  });

  constructor(private readonly home: string) {}

  /** `onProblem` hears of a file that cannot be read, which is then passed over. */
  agentsFile(
    root: string,
    folder: string,
    config: Settings,
    onProblem?: (message: string) => void,
  ): GuidanceFile | undefined {
    for (const name of ['AGENTS.md', 'CLAUDE.md'].map((file) => join(folder, file))) {
      const content = this.read(root, name, config, onProblem);
      if (content) return { name, ...content };
    }
    return undefined;
  }

  /** By name. A project's skill hides the user's own of that name. */
  async skills(root: string, config: Settings, onProblem?: (message: string) => void): Promise<Skill[]> {
    const skills = new Map<string, Skill>();
    for (const parent of [...SKILL_FOLDERS, `${USERS_OWN}/skills`]) {
      for (const name of this.namesIn(root, parent)) {
        const folder = join(parent, name);
        const content = !skills.has(name) && this.read(root, join(folder, 'SKILL.md'), config, onProblem);
        if (!content) continue;
        content.description ??= await describe(content.text);
        skills.set(name, { ...content, description: content.description, name, folder });
      }
    }
    return [...skills.values()].slice(0, limits.skills).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async readSkill(root: string, config: Settings, name: string, file = 'SKILL.md'): Promise<string> {
    const skills = await this.skills(root, config);
    const skill = skills.find((each) => each.name === name);
    if (!skill)
      throw new ToolError(
        `There is no skill "${name}". There are: ${skills.map((each) => each.name).join(', ') || 'none'}.`,
      );
    const path = join(skill.folder, file);
    const content = path.startsWith(`${skill.folder}/`) && this.read(root, path, config);
    if (!content) throw new ToolError(`The skill has no text file ${file}.`);
    return skill.folder.startsWith(`${USERS_OWN}/`) ? content.text : `(In ${skill.folder}/)\n${content.text}`;
  }

  async hashes({ workspace, folder }: Place, config: Settings): Promise<Pin['hashes']> {
    const byName = (files: GuidanceFile[]) => Object.fromEntries(files.map(({ name, hash }) => [name, hash]));
    const folders = config.features.agents_md ? [USERS_OWN, ...foldersDownTo(folder)] : [];
    return {
      agents_md: byName(folders.flatMap((each) => this.agentsFile(workspace, each, config) ?? [])),
      skills: byName(config.features.skills ? await this.skills(workspace, config) : []),
    };
  }

  private locate(root: string, name: string): { path: string; isOwn: boolean } {
    const isOwn = name.startsWith(`${USERS_OWN}/`);
    return { isOwn, path: isOwn ? join(this.home, name.slice(USERS_OWN.length)) : join(root, name) };
  }

  private namesIn(root: string, folder: string): string[] {
    const { path } = this.locate(root, folder);
    try {
      return stampOf(path) ? readdirSync(path).slice(0, limits.skills) : [];
    } catch {
      return [];
    }
  }

  private read(root: string, name: string, config: Settings, onProblem?: (message: string) => void) {
    const { path, isOwn } = this.locate(root, name);
    const stamp = stampOf(path);
    if (!stamp) return undefined;
    const cached = this.files.get(`${path} ${stamp}`);
    if (cached?.visibleUnder === config.deny_read) return cached;
    try {
      // A clone's link must not bring the model what its tools could not read.
      if (!isOwn && !this.isVisible(root, [path, realpathSync.native(path)], config)) {
        throw new Error(`${name} leads outside the workspace, or is under deny_read.`);
      }
      if (cached) return Object.assign(cached, { visibleUnder: config.deny_read });
      const whole = readTypedFile(path) ?? '';
      if (!/\S/.test(whole)) return undefined;
      const isLong = whole.length > limits.guidanceCharacters;
      const text = isLong
        ? `${whole.slice(0, limits.guidanceCharacters)}\n[The rest is cut. Read ${name} for it.]`
        : whole;
      this.files.set(`${path} ${stamp}`, { text: text.trim().toWellFormed(), hash: sha256(whole) });
      return this.files.get(`${path} ${stamp}`);
    } catch (error) {
      onProblem?.(`The model is not shown a file. ${messageOf(error)}`);
      return undefined;
    }
  }

  private isVisible(root: string, paths: string[], { deny_read }: Settings): boolean {
    const workspace = new Workspace(root, { denyRead: deny_read, hidden: [this.home] });
    return paths.every((path) => path.startsWith(`${root}/`) && workspace.shows(workspace.fromRoot(path)));
  }
}

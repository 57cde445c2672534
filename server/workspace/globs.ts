import { SpoolError } from '../contract/errors.ts';

// A glob as a regular expression can take exponential time, and globs come from models and cloned projects.
// So each part here maps all the positions that a match has reached to all that it reaches next, and never goes back.

export interface Glob {
  test(path: string): boolean;
}

const MAX_LENGTH = 1000;
/** Each of `!(…)`, `*(…)` and `+(…)` costs a pass for each position. */
const MAX_COSTLY_GROUPS = 4;
const TOKEN = /\\.|\[[!^]?\]?(?:\[:\w+:\]|[^\]/])*\]|[!?*+@]\(|\*\*+\/?|./gsu;
const CLASSES: Record<string, string> = {
  alpha: 'a-zA-Z',
  digit: '0-9',
  alnum: 'a-zA-Z0-9',
  lower: 'a-z',
  upper: 'A-Z',
  space: '\\s',
  xdigit: '0-9a-fA-F',
};

/** Positions are in ascending order. */
type Step = (path: string, starts: number[]) => number[];

const union = (lists: number[][]): number[] => [...new Set(lists.flat())].sort((a, b) => a - b);

const text =
  (expected: string): Step =>
  (path, starts) =>
    starts.filter((at) => path.startsWith(expected, at)).map((at) => at + expected.length);

const character =
  (accepted: RegExp): Step =>
  (path, starts) =>
    starts.flatMap((at) => {
      const [found = '/'] = path.slice(at, at + 2);
      return found !== '/' && accepted.test(found) ? at + found.length : [];
    });

const star: Step = (path, starts) => {
  const ends: number[] = [];
  for (const start of starts) {
    if (start <= (ends.at(-1) ?? -1)) continue;
    for (let at = start; ends.push(at) && at < path.length && path[at] !== '/'; at++);
  }
  return ends;
};

/** Any number of whole folders. */
const folders: Step = (path, [first = 0]) => {
  const ends = [first];
  for (let slash = path.indexOf('/', first); slash >= 0; slash = path.indexOf('/', slash + 1)) ends.push(slash + 1);
  return ends;
};

/** A closing `/**`: the folder itself, or anything in it. */
const orBelow: Step = (path, starts) => (starts.some((at) => (path[at] ?? '/') === '/') ? [path.length] : []);

/** The same after a star, which would otherwise stand for a file as well as for its folder. */
const below: Step = (path, starts) => (starts.some((at) => path[at] === '/') ? [path.length] : []);

const sequence =
  (steps: Step[]): Step =>
  (path, starts) => {
    let reached = starts;
    for (const step of steps) if (reached.length > 0) reached = step(path, reached);
    return reached;
  };

function group(opener: string, choices: Step[]): Step {
  const once: Step = (path, starts) => union(choices.map((choice) => choice(path, starts)));
  const repeated: Step = (path, starts) => {
    const reached = new Set(starts);
    for (const at of reached) for (const end of once(path, [at])) reached.add(end);
    return union([[...reached]]);
  };
  const other = (path: string, at: number) => {
    const matched = new Set(once(path, [at]));
    return star(path, [at]).filter((end) => !matched.has(end));
  };
  if (opener === '!(') return (path, starts) => union(starts.map((at) => other(path, at)));
  if (opener === '?(') return (path, starts) => union([starts, once(path, starts)]);
  if (opener === '+(') return sequence([once, repeated]);
  return opener === '*(' ? repeated : once;
}

/** A name such as `[id]` is common, so brackets also match themselves. */
function brackets(token: string, flags: string): Step {
  const members = token
    .slice(1, -1)
    .replace(/^!/, '^')
    .replace(/\[:(\w+):\]|[[\]\\]/g, (found, name) => CLASSES[name] ?? `\\${found[0]}`);
  try {
    return group('{', [character(new RegExp(`[${members}]`, flags)), text(token)]);
  } catch {
    return text(token);
  }
}

function parse(glob: string, flags: string): Step {
  const tokens = glob.match(TOKEN) ?? [];
  let costlyGroups = 0;

  /** The tokens between the separators of the group that opens at `from`, if it is one. */
  function choicesAt(list: string[], from: number): string[][] | undefined {
    const [separator, closer] = list[from] === '{' ? [',', '}'] : ['|', ')'];
    const choices: string[][] = [[]];
    let depth = 0;
    for (const token of list.slice(from + 1)) {
      // Plain brackets around one choice, as in `app/(admin)`, are part of a name.
      if (depth === 0 && token === closer) return choices.length > 1 || list[from]?.length === 2 ? choices : undefined;
      if (depth === 0 && token === separator) choices.push([]);
      else choices.at(-1)?.push(token);
      if (/^(\{|[!?*+@]?\()$/.test(token)) depth++;
      else if (token === '}' || token === ')') depth = Math.max(depth - 1, 0);
    }
    return undefined;
  }

  function compile(list: string[], withinCostly: boolean): Step {
    const steps: (Step | string)[] = [];
    for (let at = 0; at < list.length; at++) {
      const token = list[at] ?? '';
      const startsName = at === 0 || list[at - 1]?.endsWith('/');
      const choices = /^(\{|[!?*+@]?\()$/.test(token) && choicesAt(list, at);
      if (choices) {
        const isCostly = /^[!*+]/.test(token);
        if (isCostly && (withinCostly || ++costlyGroups > MAX_COSTLY_GROUPS)) {
          throw refuse(glob, `may have ${MAX_COSTLY_GROUPS} of !(…), *(…) and +(…), and none within another`);
        }
        steps.push(
          group(
            token,
            choices.map((choice) => compile(choice, withinCostly || isCostly)),
          ),
        );
        at += choices.flat().length + choices.length;
      } else if (token === '/' && list[at + 1] === '**' && at + 2 === list.length) {
        steps.push(list[at - 1] === '*' ? below : orBelow);
        at++;
      } else if (token.startsWith('**') && startsName && (token.endsWith('/') || at + 1 === list.length)) {
        steps.push(folders, ...(token.endsWith('/') ? [] : [star]));
      } else if (token.startsWith('*')) steps.push(star, token.replace(/^\*+/, ''));
      else if (token === '?') steps.push(character(/./s));
      else if (token.startsWith('[') && token.length > 1) steps.push(brackets(token, flags));
      else steps.push((typeof steps.at(-1) === 'string' ? steps.pop() : '') + token.replace(/^\\(?=.)/s, ''));
    }
    return sequence(steps.filter(Boolean).map((step) => (typeof step === 'string' ? text(step) : step)));
  }

  return compile(tokens, false);
}

const refuse = (glob: string, rule: string) =>
  new SpoolError('invalid_request', `The glob "${glob.slice(0, 80)}" ${rule}.`, 'Write a simpler one, or several.');

/**
 * Compiles a glob for relative paths in NFC. As in a .gitignore, one without a slash matches at any
 * depth, and any other from the top. Throws a SpoolError for one that is too long or too involved.
 */
export function compileGlob(glob: string, { ignoreCase = false } = {}): Glob {
  if (glob.length > MAX_LENGTH) throw refuse(glob, `is longer than ${MAX_LENGTH} characters`);
  const fold = (name: string) => (ignoreCase ? name.toLowerCase() : name);
  // Most globs are about a name alone, which is far less to walk.
  const [, name] = /^(?:\*\*\/)?([^/]*)$/.exec(glob) ?? [];
  const pattern = fold((name ?? glob.replace(/^\.?\//, '')).normalize());
  const step = parse(pattern, ignoreCase ? 'i' : '');
  const [ending = ''] = /[\w.-]*$/.exec(pattern) ?? [];
  return {
    test(path) {
      const subject = fold(name === undefined ? path : path.slice(path.lastIndexOf('/') + 1));
      return subject.endsWith(ending) && step(subject, [0]).at(-1) === subject.length;
    },
  };
}

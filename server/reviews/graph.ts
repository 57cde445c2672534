import { type Artifacts, type Eval, pathOf, substitute } from '../config/artifacts.ts';
import { configError, keyPath, suggest } from '../config/parse.ts';
import { SpoolError } from '../contract/errors.ts';
import type { Artifact } from '../contract/reviews.ts';
import { leavesRoot } from '../workspace/paths.ts';
import type { Selector } from './inputs.ts';

export interface DeclaredEval {
  id: string;
  artifact: string;
  /** Where spool.toml declares it. */
  keyPath: string;
  declared: Eval;
  /** Its own artifact, then those that it names. */
  reads: Selector[];
}

/** An argument such as `--dir={notes}/a`. Braces in any other may be the program's own. */
const PATH_LIKE = /^([\w./-]*=)?[\w./-]*\{[^{}]*\}[\w./-]*$/;

const textsOf = (declared: Eval): string[] =>
  declared.kind === 'command' ? declared.command : [declared.instruction ?? ''];

/** The artifacts and evals of a spool.toml, and what waits for what. */
export class Graph {
  readonly evals: DeclaredEval[] = [];
  private readonly selectors = new Map<string, Selector>();
  private readonly evalsOf = new Map<string, DeclaredEval[]>();
  private readonly reachable = new Map<string, Set<string>>();

  /** `file` is how errors refer to the declarations. */
  constructor(
    artifacts: Artifacts,
    readonly file: string,
  ) {
    for (const [name, { path, include, exclude }] of Object.entries(artifacts)) {
      this.selectors.set(name, { name, path: this.confined(name, path), include, exclude });
    }
    for (const [artifact, { evals }] of Object.entries(artifacts)) {
      const own = Object.entries(evals).map(([name, declared]) => this.declare(artifact, name, declared));
      this.evalsOf.set(artifact, own);
      this.evals.push(...own);
    }
  }

  /** The evals that must be GREEN before this one runs. Artifacts in a cycle do not wait for each other. */
  waitsFor({ artifact, declared }: DeclaredEval): DeclaredEval[] {
    const below = this.dependenciesOf(artifact).filter((other) => !this.reachableFrom(other).has(artifact));
    const commands = this.of(artifact).filter((sibling) => sibling.declared.kind === 'command');
    return [...below.flatMap((other) => this.of(other)), ...(declared.kind === 'command' ? [] : commands)];
  }

  /** The named evals and all that they depend on, each after those that it waits for. */
  select(names: string[] = []): DeclaredEval[] {
    if (this.evals.length === 0) {
      const hint =
        'Run `spool init`, or declare one under [artifacts.NAME.evals.NAME]. `spool review` needs no set-up.';
      throw configError(this.file, 'artifacts: no eval is declared.', hint);
    }
    const named = names.length > 0 ? names.flatMap((name) => this.named(name)) : this.evals;
    const inCycles = named.flatMap(({ artifact }) => [...this.reachableFrom(artifact)].flatMap((a) => this.of(a)));
    const ordered = new Set<DeclaredEval>();
    const add = (each: DeclaredEval): void => {
      if (ordered.has(each)) return;
      this.waitsFor(each).forEach(add);
      ordered.add(each);
    };
    [...named, ...inCycles].forEach(add);
    return [...ordered];
  }

  present(): Artifact[] {
    return [...this.selectors.values()].map(({ name, path }) => ({
      name,
      path,
      dependsOn: this.dependenciesOf(name),
      evals: this.of(name).map(({ id, declared }) => ({
        id,
        kind: declared.kind,
        description: textsOf(declared).join(' '),
      })),
    }));
  }

  private named(name: string): DeclaredEval[] {
    const wanted = name.replace(/\/$/, '');
    const found = this.evals.filter(({ id, artifact }) => id === wanted || artifact === wanted);
    if (found.length > 0) return found;
    const known = [...this.selectors.keys(), ...this.evals.map(({ id }) => id)];
    const problem = this.selectors.has(wanted)
      ? `${keyPath(['artifacts', wanted])} has no evals.`
      : `there is no artifact or eval "${name}".${suggest(wanted, known)}`;
    throw new SpoolError('invalid_request', `${this.file}: ${problem}`, '`spool verify --dry-run` lists the evals.');
  }

  private declare(artifact: string, name: string, declared: Eval): DeclaredEval {
    const at = keyPath(['artifacts', artifact, 'evals', name]);
    const isCommand = declared.kind === 'command';
    const reads = new Set([this.selector(artifact, at)]);
    for (const text of textsOf(declared)) {
      substitute(text, (other, afterDollar) => {
        const mayBeCode = afterDollar || (isCommand && !PATH_LIKE.test(text));
        if (mayBeCode && !this.selectors.has(other)) return undefined;
        reads.add(this.selector(other, `${at}.${isCommand ? 'command' : 'instruction'}`));
      });
    }
    for (const other of declared.inputs ?? []) reads.add(this.selector(other, `${at}.inputs`));
    return { id: `${artifact}/${name}`, artifact, keyPath: at, declared, reads: [...reads] };
  }

  private selector(name: string, at: string): Selector {
    const selector = this.selectors.get(name);
    if (selector) return selector;
    throw configError(
      this.file,
      `${at}: there is no artifact "${name}".${suggest(name, [...this.selectors.keys()])}`,
      `Declare [${keyPath(['artifacts', name])}]. For the text {${name}} itself, write {{${name}}}.`,
    );
  }

  private confined(name: string, written: string): string {
    const path = pathOf(written);
    if (!leavesRoot(path)) return path;
    const problem = `${keyPath(['artifacts', name, 'path'])}: "${written}" is absolute, or outside the workspace.`;
    throw configError(this.file, problem, 'Give a path within the workspace, from its root.');
  }

  private of(artifact: string): DeclaredEval[] {
    return this.evalsOf.get(artifact) ?? [];
  }

  private dependenciesOf(artifact: string): string[] {
    return [...new Set(this.of(artifact).flatMap(({ reads }) => reads.slice(1).map(({ name }) => name)))];
  }

  private reachableFrom(artifact: string): Set<string> {
    let found = this.reachable.get(artifact);
    if (!found) {
      found = new Set(this.dependenciesOf(artifact));
      for (const each of found) for (const next of this.dependenciesOf(each)) found.add(next);
      this.reachable.set(artifact, found);
    }
    return found;
  }
}

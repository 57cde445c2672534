import {
  CodeAction,
  type CodeActionContext,
  CodeActionKind,
  Diagnostic,
  DiagnosticSeverity,
  Disposable,
  EventEmitter,
  languages,
  Range,
  type TextDocument,
  type Uri,
  workspace,
} from 'vscode';
import { explanationOf } from '../sdk/error.ts';
import type { PlacedFinding } from '../sdk/index.ts';
import { folders, placeOf } from './folders.ts';
import type { Link } from './link.ts';

const SOURCE = 'Spool';

export type OpenFinding = PlacedFinding & { workspace: string; uri: Uri };

function diagnosticOf({ id, priority, title, detail, line, blocking }: OpenFinding): Diagnostic {
  const lesser = priority === 'P3' ? DiagnosticSeverity.Information : DiagnosticSeverity.Warning;
  const wholeLine = new Range(line - 1, 0, line - 1, 2 ** 30);
  const diagnostic = new Diagnostic(
    wholeLine,
    `${priority} ${title}\n${detail}`,
    blocking ? DiagnosticSeverity.Error : lesser,
  );
  return Object.assign(diagnostic, { source: SOURCE, code: id });
}

/** The open findings of every folder, as diagnostics with their actions. */
export class Findings {
  all: OpenFinding[] = [];
  readonly reload: () => void;
  private readonly diagnostics = languages.createDiagnosticCollection('spool');
  private readonly changed = new EventEmitter<void>();
  readonly onChange = this.changed.event;
  private readonly resources: Disposable;

  constructor(private readonly link: Link) {
    this.reload = link.keepLoaded(['verification'], () => this.load());
    const dismissals = workspace.createFileSystemWatcher('**/spool.dismissed.toml');
    this.resources = Disposable.from(
      this.diagnostics,
      dismissals,
      ...[dismissals.onDidCreate, dismissals.onDidChange, dismissals.onDidDelete].map((event) => event(this.reload)),
      workspace.onDidChangeWorkspaceFolders(this.reload),
      languages.registerCodeActionsProvider({ scheme: 'file' }, this, {
        providedCodeActionKinds: [CodeActionKind.QuickFix],
      }),
    );
  }

  provideCodeActions({ uri }: TextDocument, _range: Range, { diagnostics }: CodeActionContext): CodeAction[] {
    return diagnostics.flatMap((diagnostic) => {
      const finding = this.all.find((each) => each.id === diagnostic.code && each.uri.fsPath === uri.fsPath);
      if (!finding) return [];
      const action = (title: string, command: string) =>
        Object.assign(new CodeAction(`${title}: ${finding.title}`, CodeActionKind.QuickFix), {
          diagnostics: [diagnostic],
          command: { title, command, arguments: [finding] },
        });
      return [
        ...(finding.sessionId ? [action('Ask the reviewer', 'spool.askReviewer')] : []),
        action('Have the agent fix it', 'spool.fix'),
        action('Dismiss', 'spool.dismiss'),
      ];
    });
  }

  dispose(): void {
    this.resources.dispose();
  }

  private async load(): Promise<void> {
    const { client, log } = this.link;
    const byRoot = new Map<string, OpenFinding[]>();
    for (const folder of folders()) {
      try {
        const { root, uriOf } = await placeOf(client, folder);
        const found = await client.all('GET /v1/findings', { query: { workspace: root } });
        byRoot.set(
          root,
          found.map((finding) => ({ ...finding, workspace: root, uri: uriOf(finding.path) })),
        );
      } catch (error) {
        log.warn(`The findings of ${folder.name} cannot be read. ${explanationOf(error)}`);
      }
    }
    this.all = [...byRoot.values()].flat();
    this.diagnostics.clear();
    this.diagnostics.set(this.all.map((finding): [Uri, Diagnostic[]] => [finding.uri, [diagnosticOf(finding)]]));
    this.changed.fire();
  }
}

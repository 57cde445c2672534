import { EventEmitter, ThemeColor, ThemeIcon, TreeItem, TreeItemCollapsibleState, workspace } from 'vscode';
import type { Run, Session } from '../sdk/index.ts';
import { ago, joined, spent, titleOf } from '../web/words.ts';
import { folders } from './folders.ts';
import type { Link } from './link.ts';

const SESSIONS_PER_FOLDER = 50;

export type Node = TreeItem & { children?: Node[]; session?: Session; run?: Run };

function iconOf(run: Run | undefined): ThemeIcon {
  if (!run) return new ThemeIcon('comment-discussion');
  if (run.needsPerson) return new ThemeIcon('bell-dot', new ThemeColor('list.warningForeground'));
  return new ThemeIcon(run.status === 'running' ? 'loading~spin' : 'clock');
}

const opening = (sessionId: string | null) =>
  sessionId ? { title: 'Open', command: 'spool.openSession', arguments: [sessionId] } : undefined;

const runNode = (run: Run): Node => ({
  run,
  id: run.id,
  label: run.preview,
  description: run.waitingFor?.message ?? run.status,
  tooltip: joined(run.preview, run.waitingFor?.message, run.waitingFor?.hint),
  iconPath: iconOf(run),
  contextValue: 'run',
  command: opening(run.sessionId),
});

const sessionNode = (session: Session, run: Run | undefined): Node => ({
  session,
  id: session.id,
  label: titleOf(session),
  description: ago(session.updatedAt),
  tooltip: joined(titleOf(session), session.model, spent(session.usage)),
  iconPath: iconOf(run),
  contextValue: 'session',
  command: opening(session.id),
});

const group = (label: string, children: Node[]): Node[] =>
  children.length > 0
    ? [Object.assign(new TreeItem(label, TreeItemCollapsibleState.Expanded), { id: label, children })]
    : [];

/** The daemon's unfinished runs, and the sessions of the open folders. */
export class Tree {
  sessions: Session[] = [];
  private readonly changed = new EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly dispose: () => void;

  constructor(private readonly link: Link) {
    const reload = link.keepLoaded(['run'], () => this.load());
    link.onChange(({ type }) => type === 'connection' && this.changed.fire());
    const watching = workspace.onDidChangeWorkspaceFolders(reload);
    this.dispose = () => watching.dispose();
  }

  getTreeItem(node: Node): TreeItem {
    return node;
  }

  getChildren(node?: Node): Node[] {
    if (node || !this.link.isOpen) return node?.children ?? [];
    const { runs } = this.link.live;
    const runOf = ({ id }: Session) => runs.find(({ sessionId }) => sessionId === id);
    return [
      ...group('Needs you', runs.filter((run) => run.needsPerson).map(runNode)),
      ...group('Queue', runs.filter((run) => !run.needsPerson).map(runNode)),
      ...group(
        'Sessions',
        this.sessions.map((session) => sessionNode(session, runOf(session))),
      ),
    ];
  }

  private async load(): Promise<void> {
    const pages = await Promise.all(
      folders().map(({ uri }) =>
        this.link.client.call('GET /v1/sessions', { query: { workspace: uri.fsPath, limit: SESSIONS_PER_FOLDER } }),
      ),
    );
    this.sessions = [...new Map(pages.flatMap(({ items }) => items).map((each) => [each.id, each])).values()];
    this.changed.fire();
  }
}

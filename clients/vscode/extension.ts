import { commands, type ExtensionContext, window, workspace } from 'vscode';
import type { Run } from '../sdk/index.ts';
import { SCHEME, sidesOfFiles } from './changes.ts';
import { createCommands } from './commands.ts';
import { Conversations, VIEW_TYPE } from './conversations.ts';
import { Findings } from './findings.ts';
import { Link } from './link.ts';
import { inert, showError } from './notices.ts';
import { showStatus } from './status.ts';
import { Tree } from './tree.ts';

export function activate({ subscriptions, extensionUri }: ExtensionContext): void {
  const link = new Link(window.createOutputChannel('Spool', { log: true }));
  const findings = new Findings(link);
  const tree = new Tree(link);
  const conversations = new Conversations(link, extensionUri);
  const view = window.createTreeView('spool.sessions', { treeDataProvider: tree });
  subscriptions.push(
    ...[link, link.log, findings, tree, view],
    showStatus(link, findings, view),
    window.registerWebviewPanelSerializer(VIEW_TYPE, conversations),
    workspace.registerTextDocumentContentProvider(SCHEME, sidesOfFiles(link.client)),
  );

  for (const [name, command] of Object.entries(createCommands(link, findings, conversations))) {
    const run = async (argument: never) => {
      link.connect();
      await command(argument);
    };
    subscriptions.push(commands.registerCommand(`spool.${name}`, (argument: never) => run(argument).catch(showError)));
  }

  // A notification cuts long text, so it only leads to the conversation, where the whole command shows.
  // It goes by runs, since a sub-agent's approval names a session that is in no list.
  const announced = new Map<string, string>();
  async function announce({ id, sessionId, waitingFor, endedAt }: Run): Promise<void> {
    const isAmong = (sessions: { id: string }[]) => sessions.some((session) => session.id === sessionId);
    if (endedAt) announced.delete(id);
    if (!sessionId || !waitingFor?.approvalId || announced.get(id) === waitingFor.approvalId) return;
    announced.set(id, waitingFor.approvalId);
    if (!isAmong(tree.sessions) || isAmong(conversations.visible)) return;
    const { question } = await link.client.call('GET /v1/approvals/:id', { params: { id: waitingFor.approvalId } });
    if (await window.showWarningMessage(inert(question), 'Open')) await conversations.open(sessionId);
  }
  link.onChange((event) => event.type === 'run' && announce(event.run).catch(showError));
  link.connect();
}

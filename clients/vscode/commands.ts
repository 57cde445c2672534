import { env, UIKind, Uri, window, workspace } from 'vscode';
import { cancel, type Session } from '../sdk/index.ts';
import { titleOf } from '../web/words.ts';
import { showChanges } from './changes.ts';
import type { Conversations } from './conversations.ts';
import type { Findings, OpenFinding } from './findings.ts';
import { chosenFolder, placeOf } from './folders.ts';
import type { Link } from './link.ts';
import { inert, withTrust } from './notices.ts';
import type { Node } from './tree.ts';
import { verify } from './verify.ts';

const ask = async (title: string, prompt: string): Promise<string | undefined> =>
  (await window.showInputBox({ title, prompt: inert(prompt), ignoreFocusOut: true }))?.trim();

/** By name, less `spool.`. */
export function createCommands(link: Link, findings: Findings, conversations: Conversations) {
  const { client } = link;

  const createSession = (folder: string): Promise<Session> =>
    withTrust(client, () => client.call('POST /v1/sessions', { body: { workspace: folder, env: client.env } }));

  async function send(sessionId: string, input: string): Promise<void> {
    await client.send(sessionId, { input });
    await conversations.open(sessionId);
  }

  return {
    connect: () => link.transport.endpoint(),
    verify: () => verify(link, 'POST /v1/verifications'),
    review: () => verify(link, 'POST /v1/reviews'),
    openSession: (id: string) => conversations.open(id),
    showChanges: ({ session }: Node) => session && showChanges(client, session.id),
    cancel: ({ run }: Node) => run && cancel(client, run.id),

    async newSession() {
      const folder = await chosenFolder();
      if (folder) await conversations.open((await createSession(folder.uri.fsPath)).id);
    },

    async openPage() {
      const { url } = await client.call('POST /v1/web/links');
      if (env.uiKind === UIKind.Desktop) return env.openExternal(Uri.parse(url));
      // An editor in a browser would open it through its port proxy, at an address where the page cannot work.
      const advice = `Paste the link into a new tab. If Spool runs on another machine, forward its port ${new URL(url).port} first.`;
      if (await window.showInformationMessage(advice, 'Copy Link')) await env.clipboard.writeText(url);
    },

    async askSelection() {
      const editor = window.activeTextEditor;
      const folder = await chosenFolder();
      if (!editor || !folder) return;
      const { document, selection } = editor;
      const text = document.getText(selection);
      const { root, pathOf } = await placeOf(client, folder);
      const last = selection.end.line + (selection.end.character === 0 && !selection.isSingleLine ? 0 : 1);
      const where = `${document.isUntitled ? 'An unsaved file' : pathOf(document.uri)}:${selection.start.line + 1}-${last}`;
      const shown = conversations.visible.find((session) => session.workspace === root && !session.isReview);
      const question = await ask(
        'Ask about the selection',
        `${where} goes to ${shown ? `"${titleOf(shown)}"` : 'a new session'}.`,
      );
      if (!question) return;
      const { id } = shown ?? (await createSession(folder.uri.fsPath));
      await send(id, `${question}\n\n${where}\n<selection>\n${text.replace(/\r?\n$/, '')}\n</selection>`);
    },

    async askReviewer({ sessionId, title, path, line }: OpenFinding) {
      const question = await ask('Ask the reviewer', title);
      if (question && sessionId) await send(sessionId, `About "${title}" (${path}:${line}): ${question}`);
    },

    async fix({ id, workspace: root }: OpenFinding) {
      await workspace.saveAll();
      const body = { workspace: root, findings: [id], env: client.env };
      const { run } = await withTrust(client, () => client.call('POST /v1/fixes', { body }));
      await conversations.open(run.id);
    },

    async dismiss({ id, title, workspace: root }: OpenFinding) {
      const reason = await ask('Why is this acceptable?', `"${title}" is recorded in spool.dismissed.toml.`);
      if (!reason) return;
      await client.call('POST /v1/findings/:id/dismiss', { params: { id }, body: { workspace: root, reason } });
      findings.reload();
    },
  };
}

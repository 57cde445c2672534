import { commands, type TextDocumentContentProvider, Uri, window } from 'vscode';
import type { ApiClient } from '../sdk/index.ts';
import { inert } from './notices.ts';

export const SCHEME = 'spool-change';

interface Side {
  id: string;
  run?: string;
  side: 'before' | 'after';
  /** The editor keeps a document by its address, and a session's change grows. */
  at: number;
}

export const sidesOfFiles = (client: ApiClient): TextDocumentContentProvider => ({
  async provideTextDocumentContent({ path, query }) {
    const { id, run, side }: Side = JSON.parse(query);
    const file = await client.call('GET /v1/sessions/:id/diff/file', {
      params: { id },
      query: { run, path: path.slice(1) },
    });
    return file.binary ? `A binary file, ${file.status}.` : (file[side] ?? '');
  },
});

/** Opens what a session changed, or one of its runs, in the editor's own diff view. */
export async function showChanges(client: ApiClient, id: string, run?: string): Promise<void> {
  const { files, notices } = await client.call('GET /v1/sessions/:id/diff', { params: { id }, query: { run } });
  const remarks = files.length > 0 ? notices : ['No file was changed.', ...notices];
  if (remarks.length > 0) window.showInformationMessage(inert(remarks.join(' ')));
  const uriOf = (path: string, side: Side['side']) =>
    Uri.from({
      scheme: SCHEME,
      path: `/${path}`,
      query: JSON.stringify({ id, run, side, at: Date.now() } satisfies Side),
    });
  const sides = (path: string) => [uriOf(path, 'before'), uriOf(path, 'after')];
  const title = run ? "Spool run's change" : "Spool session's change";
  const [only] = files;
  if (files.length > 1) {
    await commands.executeCommand(
      'vscode.changes',
      title,
      files.map(({ path }) => [uriOf(path, 'after'), ...sides(path)]),
    );
  } else if (only) await commands.executeCommand('vscode.diff', ...sides(only.path), `${only.path} (${title})`);
}

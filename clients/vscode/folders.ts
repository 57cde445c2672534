import { realpath } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { Uri, type WorkspaceFolder, window, workspace } from 'vscode';
import { type ApiClient, SpoolError } from '../sdk/index.ts';

export const folders = (): readonly WorkspaceFolder[] => workspace.workspaceFolders ?? [];

/** The folder that a command is about: the only one, the active file's, or the one that a person picks. */
export async function chosenFolder(): Promise<WorkspaceFolder | undefined> {
  if (folders().length === 0) throw new SpoolError('workspace_missing', 'No folder is open.', 'Open a project first.');
  if (folders().length === 1) return folders()[0];
  const file = window.activeTextEditor?.document.uri;
  return (file && workspace.getWorkspaceFolder(file)) ?? window.showWorkspaceFolderPick();
}

/** Spool's paths start at its workspace's real root. The editor's folder may lie below that, or behind a link. */
export async function placeOf(client: ApiClient, { uri }: WorkspaceFolder) {
  const [{ workspace: root }, real] = await Promise.all([
    // With no grants this changes nothing, and it tells the root.
    client.call('POST /v1/trust', { body: { workspace: uri.fsPath }, repeatable: true }),
    realpath(uri.fsPath),
  ]);
  return {
    root,
    uriOf: (path: string): Uri => Uri.joinPath(uri, relative(real, join(root, path))),
    pathOf: (file: Uri): string => relative(root, join(real, relative(uri.fsPath, file.fsPath))),
  };
}

import { commands, ProgressLocation, window, workspace } from 'vscode';
import { explanationOf } from '../sdk/error.ts';
import { followVerification, type Verification } from '../sdk/index.ts';
import { countsText, joined, spent } from '../web/words.ts';
import { chosenFolder } from './folders.ts';
import type { Link } from './link.ts';
import { inert, showError, withTrust } from './notices.ts';

/** Starts a verification of the files as they are saved, and shows how it goes. */
export async function verify(link: Link, route: 'POST /v1/verifications' | 'POST /v1/reviews'): Promise<void> {
  const { client } = link;
  const folder = await chosenFolder();
  if (!folder) return;
  await workspace.saveAll();
  const body = { workspace: folder.uri.fsPath, env: client.env };
  const accepted = await withTrust(client, () => client.call(route, { body }));
  const title = accepted.kind === 'review' ? 'Reviewing' : 'Verifying';
  const ended = await window.withProgress(
    { location: ProgressLocation.Notification, title, cancellable: true },
    (progress, token) => {
      token.onCancellationRequested(() =>
        client.call('POST /v1/verifications/:id/cancel', { params: { id: accepted.id } }).catch(showError),
      );
      return followVerification(client, accepted, { onChange: (now) => progress.report({ message: countsText(now) }) });
    },
  );
  await report(link, ended);
}

/** Findings show on their lines. All else that a check has to say goes to the output channel. */
async function report({ log }: Link, verification: Verification): Promise<void> {
  const { status, checks, warnings, usage } = verification;
  for (const warning of warnings) log.warn(warning);
  for (const check of checks) {
    const output = check.status === 'GREEN' ? null : check.output;
    const lines = [`${check.status} ${check.eval}`, ...check.notes, check.error && explanationOf(check.error), output];
    log.info(lines.filter(Boolean).join('\n'));
  }
  const firstError = checks.find(({ error }) => error)?.error;
  const message = inert(
    joined(`Spool: ${status}`, countsText(verification), spent(usage), firstError?.message, warnings[0]),
  );
  const choices = [
    ...(checks.some(({ findings }) => findings.some(({ dismissed }) => !dismissed)) ? ['Show Findings'] : []),
    ...(checks.some((check) => check.kind === 'human' && check.status === 'WAITING') ? ['Sign Off'] : []),
    'Details',
  ];
  const show = status === 'GREEN' ? window.showInformationMessage : window.showWarningMessage;
  const choice = await show(message, ...choices);
  if (choice === 'Details') log.show();
  else if (choice)
    commands.executeCommand(choice === 'Sign Off' ? 'spool.openPage' : 'workbench.actions.view.problems');
}

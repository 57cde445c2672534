import type { Command } from 'commander';
import type { Approval, ApprovalAnswer } from '../../sdk/index.ts';
import { unmasked } from '../../sdk/unmasked.ts';
import type { Cli } from '../cli.ts';
import { examples } from '../help.ts';
import { ago, counted, shortId } from '../terminal/format.ts';
import { table } from '../terminal/table.ts';
import { indent, oneLine, out } from '../terminal/text.ts';

const ID = 'an id, as `spool approvals` prints it';

// Not a table: a person must see the whole of what they approve.
const approvalText = ({ id, sessionId, createdAt, question, subject, rule }: Approval): string =>
  [
    `${out('cyan', id)} ${out('dim', `session ${shortId(sessionId)} · ${ago(createdAt)}`)}`,
    oneLine(question),
    indent(unmasked(subject)),
    rule !== null && out('dim', `--always would allow: ${oneLine(unmasked(rule))}`),
  ]
    .filter(Boolean)
    .join('\n');

export function registerApprovals(program: Command, cli: Cli): void {
  const answer = async (id: string, body: ApprovalAnswer) => {
    const approval = await (await cli.connect()).call('POST /v1/approvals/:id', { params: { id }, body });
    const verb = approval.status === 'approved' ? 'Approved' : 'Denied';
    await cli.print(approval, () => `${verb}. Follow the run with: spool wait ${approval.runId}`);
  };

  program
    .command('approvals')
    .description('list what runs are waiting for you to allow')
    .option('--rules', 'list what is always allowed in this workspace')
    .option('--forget', 'remove those rules')
    .addHelpText('after', examples('spool approvals', 'spool approvals --rules'))
    .action(async ({ rules, forget }: { rules?: boolean; forget?: boolean }) => {
      const client = await cli.connect();
      if (forget) {
        const result = await client.call('DELETE /v1/approval-rules', { query: { workspace: cli.path() } });
        return cli.print(result, () => `Removed ${counted(result.removed, 'rule')}.`);
      }
      if (rules) {
        const page = await client.call('GET /v1/approval-rules', { query: { workspace: cli.path() } });
        const rows = page.items.map(({ kind, rule }) => [kind, unmasked(rule)]);
        return cli.print(page, () => (rows.length > 0 ? table(['KIND', 'RULE'], rows) : cli.note('No rules here.')));
      }
      const items = await client.all('GET /v1/approvals');
      await cli.print(
        { items, next: null },
        () => items.map(approvalText).join('\n\n') || cli.note('Nothing waits for you.'),
      );
    });

  program
    .command('approve')
    .description('allow what a run asks for')
    .argument('<id>', ID)
    .option('--always', 'and all of its kind in this workspace, from now on')
    .addHelpText('after', examples('spool approve ask_1f3c9a2e', 'spool approve ask_1f3c9a2e --always'))
    .action((id: string, { always }: { always?: boolean }) => answer(id, { decision: always ? 'always' : 'once' }));

  program
    .command('deny')
    .description('refuse what a run asks for')
    .argument('<id>', ID)
    .option('--reason <text>', 'for the model')
    .addHelpText('after', examples('spool deny ask_1f3c9a2e --reason "Use the vendored copy"'))
    .action((id: string, { reason }: { reason?: string }) => answer(id, { decision: 'deny', reason }));
}

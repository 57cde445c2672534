import { useState } from 'preact/hooks';
import type { Check, Colour, Finding } from '../../sdk/portable.ts';
import { useAction } from '../hooks.ts';
import { useHost } from '../host.ts';
import { Icon } from '../parts/icon.tsx';
import { Fold } from '../parts/layout.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { Note, ProblemNote, Sentence } from '../parts/notes.tsx';
import { Badge } from '../parts/status.tsx';
import { hrefOf } from '../place.ts';
import { joined, spent } from '../words.ts';

const sources = { executed: '', reused: 'reused', joined: 'shared with another verification', team: 'from the team' };

export function Signoff({ checkId: id }: { checkId: string }) {
  const [note, setNote] = useState('');
  const action = useAction();
  const give = (verdict: Colour) =>
    action.run((client) =>
      client.call('POST /v1/checks/:id/signoff', { params: { id }, body: { verdict, note: note.trim() || undefined } }),
    );
  return (
    <>
      <fieldset class="actions" disabled={action.isBusy}>
        <input
          class="grow"
          aria-label="Note"
          placeholder="Note (optional)"
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
        />
        <button type="button" class="good" onClick={() => give('GREEN')}>
          <Icon name="check" /> Sign off GREEN
        </button>
        <button type="button" class="bad" onClick={() => give('RED')}>
          <Icon name="cross" /> Sign off RED
        </button>
      </fieldset>
      <ProblemNote error={action.error} />
    </>
  );
}

interface CheckProps {
  check: Check;
  workspace: string;
  onChange(): void;
}

function FindingView({ finding, check, workspace, onChange }: CheckProps & { finding: Finding }) {
  const { id, priority, title, path, line, detail, blocking, dismissed } = finding;
  const { openSession } = useHost();
  const [reason, setReason] = useState<string>();
  const action = useAction();
  const fix = () =>
    action.run(async (client) => {
      const { run } = await client.call('POST /v1/fixes', { body: { workspace, findings: [id] } });
      openSession(run.sessionId ?? run.id);
    });
  const dismiss = (event: Event) => {
    event.preventDefault();
    if (reason === undefined) return setReason('');
    action.run((client) =>
      client.call('POST /v1/findings/:id/dismiss', { params: { id }, body: { workspace, reason } }).then(onChange),
    );
  };
  return (
    <article class={dismissed ? 'finding dismissed' : 'finding'}>
      <span class={`priority ${blocking ? 'bad' : dismissed ? 'plain' : 'warn'}`}>{priority}</span>
      <div class="stack">
        <div>
          <h3>{title}</h3>
          <code class="muted">{`${path}:${line}`}</code>
        </div>
        <Markdown text={detail} />
        {dismissed ? (
          <p class="muted">Dismissed: {dismissed.reason}</p>
        ) : (
          <form class="actions" onSubmit={dismiss}>
            {check.sessionId && (
              <a class="button" href={hrefOf(`sessions/${check.sessionId}`, { ask: '' })}>
                Ask the reviewer
              </a>
            )}
            <button type="button" disabled={action.isBusy} onClick={fix}>
              Have the agent fix it
            </button>
            {reason !== undefined && (
              <input
                ref={(input) => void (reason === '' && input?.focus())}
                class="grow"
                required
                aria-label="Reason to dismiss"
                placeholder="Why is this acceptable?"
                value={reason}
                onInput={(event) => setReason(event.currentTarget.value)}
              />
            )}
            <button type="submit">Dismiss</button>
          </form>
        )}
        <ProblemNote error={action.error} />
      </div>
    </article>
  );
}

export function CheckCard(props: CheckProps) {
  const { id, kind, status, source, origin, usage, notes, blockedBy, error, output, findings, fixed, ...check } =
    props.check;
  const waitsForPerson = kind === 'human' && status === 'WAITING';
  const remarks = [...notes, ...(typeof check.result?.note === 'string' ? [check.result.note] : [])];
  return (
    <div id={id} class="card stack check" tabIndex={-1}>
      <header>
        <Badge status={status} />
        <h3>{check.eval}</h3>
        <span class="muted grow">
          {joined(
            kind,
            source && sources[source],
            origin?.publisher,
            check.incremental && 'changes only',
            spent(usage),
            blockedBy.length > 0 && `blocked by ${blockedBy.join(', ')}`,
          )}
        </span>
        {check.sessionId && <a href={hrefOf(`sessions/${check.sessionId}`)}>Conversation</a>}
      </header>
      {check.filesChanged && <Note tone="warn" message="Its files were edited while the verification ran." />}
      {remarks.map((remark) => (
        <p key={remark}>
          <Sentence text={remark} />
        </p>
      ))}
      <ProblemNote error={error} />
      {waitsForPerson && <Signoff checkId={id} />}
      {output && (
        <Fold summary="Output" startsOpen={status !== 'GREEN'}>
          {() => <pre>{output}</pre>}
        </Fold>
      )}
      {findings.map((finding) => (
        <FindingView key={finding.id} finding={finding} {...props} />
      ))}
      {fixed.map((finding) => (
        <p key={finding.id} class="muted">
          <span class="good">Fixed</span> {finding.title}
        </p>
      ))}
    </div>
  );
}

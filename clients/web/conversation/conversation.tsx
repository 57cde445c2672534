import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Busy, Run, Session } from '../../sdk/portable.ts';
import { useAction, useIsVisible, useLive, useRedraw } from '../hooks.ts';
import { useHost } from '../host.ts';
import { ApprovalCard } from '../parts/approval.tsx';
import { Icon } from '../parts/icon.tsx';
import { Empty, Note, ProblemNote } from '../parts/notes.tsx';
import { Composer } from './composer.tsx';
import { EntryView } from './entry.tsx';
import { Scroller } from './scroller.tsx';
import { Transcript } from './transcript.ts';

const whenBusy = { queue: 'After this run', steer: 'Steer this run', interrupt: 'Interrupt it' };

function useTranscript(sessionId: string): { transcript: Transcript; error: unknown } {
  const { client } = useHost();
  const transcript = useMemo(() => new Transcript(), [sessionId]);
  const [error, setError] = useState<unknown>();
  const redraw = useRedraw();
  const isVisible = useIsVisible();
  useEffect(() => {
    if (!isVisible) return;
    const ending = new AbortController();
    const { signal } = ending;
    const read = async () => {
      setError(undefined);
      for await (const event of client.events(sessionId, { after: transcript.lastSeq, signal })) {
        if (signal.aborted) return;
        transcript.add(event);
        redraw();
      }
    };
    read().catch((thrown) => signal.aborted || setError(thrown));
    return () => ending.abort();
  }, [transcript, isVisible]);
  return { transcript, error };
}

function Activity({ run: { status, waitingFor }, transcript }: { run: Run; transcript: Transcript }) {
  if (waitingFor?.approvalId || transcript.isCalling || transcript.draft.text) return null;
  if (waitingFor?.hint) return <Note tone="warn" {...waitingFor} />;
  return (
    <p class="activity muted">
      <span class="dot busy" /> {status === 'running' ? 'Thinking' : waitingFor ? 'Waiting' : 'Waiting for a free slot'}
    </p>
  );
}

/** A session's transcript, its open questions and the box to send from. The editor shows this too. */
export function Conversation({ session, seq, takesFocus }: { session: Session; seq?: number; takesFocus?: boolean }) {
  const { client } = useHost();
  const live = useLive();
  const { transcript, error } = useTranscript(session.id);
  // The log is drawn once it has all arrived, not page by page.
  const [knownSeq] = useState(session.lastSeq);
  const [busy, setBusy] = useState<Busy>('queue');
  const [sent, setSent] = useState(0);
  const action = useAction();
  const cancel = ({ id }: Run) => action.run(() => client.call('POST /v1/runs/:id/cancel', { params: { id } }));

  const runs = live.runs.filter(({ sessionId, steered }) => sessionId === session.id && !steered);
  const active = runs.find(({ status }) => status !== 'queued');
  const approvals = live.approvals.filter(
    ({ id, sessionId }) => sessionId === session.id || id === active?.waitingFor?.approvalId,
  );
  const { entries } = transcript;
  const sought = seq ? entries.findIndex((entry) => entry.seq >= seq) : -1;

  async function send(input: string, key: string): Promise<void> {
    await client.send(session.id, { input, busy: active ? busy : 'queue' }, key);
    setSent(sent + 1);
  }

  return (
    <div class="conversation">
      {transcript.lastSeq < knownSeq ? (
        <div class="scroller" aria-busy="true" />
      ) : (
        <Scroller
          count={entries.length + 1}
          sent={sent}
          startAt={sought < 0 ? undefined : sought}
          entry={(index) => <EntryView entry={transcript.at(index)} sessionId={session.id} />}
        >
          {entries.length + runs.length === 0 && (
            <Empty icon="session" title="Nothing said yet" text="Write the first message below." />
          )}
          {active && <Activity run={active} transcript={transcript} />}
          {approvals.map((approval) => (
            <ApprovalCard key={approval.id} approval={approval} />
          ))}
          {runs
            .filter((run) => run !== active)
            .map((run) => (
              <div key={run.id} class="queued">
                <span class="muted">Queued</span>
                <span class="grow">{run.preview}</span>
                <button type="button" class="quiet" title="Cancel this message" onClick={() => cancel(run)}>
                  <Icon name="cross" />
                </button>
              </div>
            ))}
        </Scroller>
      )}
      <div class="column dock">
        <ProblemNote error={error ?? action.error} />
        <Composer
          name={session.id}
          takesFocus={takesFocus}
          placeholder={session.isReview ? 'Ask the reviewer' : 'Send a message'}
          onSend={send}
        >
          {active && !session.isReview && (
            <select
              aria-label="When to send"
              value={busy}
              onChange={(event) => setBusy(event.currentTarget.value as Busy)}
            >
              {Object.entries(whenBusy).map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </select>
          )}
          {active && (
            <button type="button" onClick={() => cancel(active)}>
              <Icon name="stop" /> Stop
            </button>
          )}
        </Composer>
      </div>
    </div>
  );
}

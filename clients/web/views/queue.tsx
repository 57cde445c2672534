import type { Run } from '../../sdk/portable.ts';
import { useAction, useLive, useQuery } from '../hooks.ts';
import { Ago, Section, View } from '../parts/layout.tsx';
import { Empty, ProblemNote } from '../parts/notes.tsx';
import { Badge } from '../parts/status.tsx';
import { hrefOf } from '../place.ts';
import { counted, joined, shortId, spent } from '../words.ts';

const SHOWN = 200;

function RunRow({ run, onCancel }: { run: Run; onCancel?(): void }) {
  const { sessionId, status, preview, number, waitingFor, error, usage, createdAt, endedAt } = run;
  return (
    <div class="row-with-action">
      <a class="row" href={sessionId ? hrefOf(`sessions/${sessionId}`) : hrefOf('verifications')}>
        <Badge status={status} />
        <div class="grow">
          <h3>{preview}</h3>
          <p>
            {joined(
              sessionId ? `Run ${number} of session ${shortId(sessionId)}` : 'Command eval',
              (waitingFor ?? error)?.message,
            )}
          </p>
        </div>
        <span class="figure">{spent(usage)}</span>
        <Ago at={endedAt ?? createdAt} />
      </a>
      {onCancel && (
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
      )}
    </div>
  );
}

export function Queue() {
  const { runs, connection } = useLive();
  const latest = useQuery((client) => client.call('GET /v1/runs', { query: { limit: 30 } }), [], ['run']);
  const ended = latest.data?.items.filter(({ endedAt }) => endedAt) ?? [];
  const action = useAction();
  const cancel = (id: string) => action.run((client) => client.call('POST /v1/runs/:id/cancel', { params: { id } }));
  const count = (wanted: Run['status']) => `${runs.filter(({ status }) => status === wanted).length} ${wanted}`;
  return (
    <View title="Queue" about={joined(count('running'), count('waiting'), count('queued'))}>
      <ProblemNote error={action.error ?? latest.error} />
      {runs.length > 0 ? (
        <div class="rows">
          {runs.slice(0, SHOWN).map((run) => (
            <RunRow key={run.id} run={run} onCancel={() => cancel(run.id)} />
          ))}
        </div>
      ) : (
        connection !== 'connecting' && (
          <Empty
            icon="queue"
            title="The queue is empty"
            text="Runs show here from when they are accepted until they end."
          />
        )
      )}
      {runs.length > SHOWN && <p class="muted">And {counted(runs.length - SHOWN, 'later run')}.</p>}
      {ended.length > 0 && (
        <Section title="Ended lately">
          <div class="rows">
            {ended.map((run) => (
              <RunRow key={run.id} run={run} />
            ))}
          </div>
        </Section>
      )}
    </View>
  );
}

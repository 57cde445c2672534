import type { ToolCall } from '../../sdk/portable.ts';
import { useHost } from '../host.ts';
import { Icon } from '../parts/icon.tsx';
import { Fold } from '../parts/layout.tsx';
import { linesOf, Patch, Tally } from '../parts/patch.tsx';
import { counted } from '../words.ts';
import type { CallEntry } from './transcript.ts';

const SUBJECT_CHARACTERS = 200;

/** As the model wrote them, if they are no JSON object. */
function argumentsOf(call: ToolCall): [name: string, value: string][] {
  try {
    return Object.entries(JSON.parse(call.arguments))
      .filter(([, value]) => value !== null)
      .map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]);
  } catch {
    return [['arguments', call.arguments]];
  }
}

function Outcome({ result, isOpen }: CallEntry) {
  if (!result) return isOpen ? <span class="dot busy" title="Unfinished" /> : <span class="muted">not finished</span>;
  if (result.failed) return <span class="bad">failed</span>;
  if (!result.edit) return <span class="muted">{counted(result.text.trimEnd().split('\n').length, 'line')}</span>;
  const kinds = linesOf(result.edit.patch).map(({ kind }) => kind);
  const count = (wanted: string) => kinds.filter((kind) => kind === wanted).length;
  return <Tally additions={count('added')} deletions={count('removed')} />;
}

export function Call({ entry }: { entry: CallEntry }) {
  const { openSession } = useHost();
  const { call, result, output, agentSessionId } = entry;
  const given = argumentsOf(call);
  const subject = result?.edit?.path ?? given[0]?.[1] ?? '';
  // The list itself follows, as an entry of its own.
  if (call.name === 'plan' && !result?.failed) return null;
  const summary = (
    <>
      <b>{call.name}</b>
      <code class="grow">{subject.slice(0, SUBJECT_CHARACTERS)}</code>
      <Outcome {...entry} />
    </>
  );
  return (
    <>
      <Fold class="call" summary={summary}>
        {() =>
          result?.edit ? (
            <Patch patch={result.edit.patch} />
          ) : (
            <>
              <dl class="arguments">
                {given.map(([name, value]) => (
                  <div key={name}>
                    <dt>{name}</dt>
                    <dd>{value}</dd>
                  </div>
                ))}
              </dl>
              {result && <pre>{result.text}</pre>}
            </>
          )
        }
      </Fold>
      {output && <pre class="live-output">{output.trimEnd().split('\n').slice(-6).join('\n')}</pre>}
      {agentSessionId && (
        <button type="button" class="quiet sub-agent" onClick={() => openSession(agentSessionId)}>
          <Icon name="session" /> Open the sub-agent
        </button>
      )}
    </>
  );
}

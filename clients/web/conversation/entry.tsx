import { useMemo, useState } from 'preact/hooks';
import type { SessionEventOf } from '../../sdk/portable.ts';
import { useQuery } from '../hooks.ts';
import { useHost } from '../host.ts';
import { Icon } from '../parts/icon.tsx';
import { Ago, Fold } from '../parts/layout.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { Note, ProblemNote } from '../parts/notes.tsx';
import { Changes } from '../parts/patch.tsx';
import { counted, duration, joined, sentenceCase, sumOf, usageText } from '../words.ts';
import { Call } from './call.tsx';
import type { EndEntry, Entry } from './transcript.ts';

const stops = { length: 'The reply reached its length limit.', refused: 'The model refused to go on.' };
const planIcons = { done: 'check', in_progress: 'chevron', pending: 'pending' } as const;

function Picture({ blob, mediaType }: { blob: string; mediaType: string }) {
  const { data } = useQuery((client) => client.call('GET /v1/blobs/:hash', { params: { hash: blob } }), [blob]);
  return data ? <img src={`data:${mediaType};base64,${data.data}`} alt="Sent with the message" /> : null;
}

function Message({ text, images = [], from, steerRunId, followUp, at }: SessionEventOf<'message'>) {
  if (from === 'review') return <Fold summary="Review request">{() => <pre>{text}</pre>}</Fold>;
  return (
    <article class="message">
      <header>
        <b>{from ? 'Parent agent' : 'You'}</b>
        <span class="muted grow">{joined(!!followUp && `follow-up ${followUp}`, steerRunId && 'steering')}</span>
        <Ago at={at} />
      </header>
      <p>{text}</p>
      {images.map((image) => (
        <Picture key={image.blob} {...image} />
      ))}
    </article>
  );
}

/** A reviewer's answer, or any other that follows a schema, reads better laid out. */
function asMarkdown(text: string): string {
  try {
    if (!text.startsWith('{')) return text;
    const value = JSON.parse(text);
    // Parsing rounds long numbers and drops repeated keys. Such an answer is shown as it was written.
    const isExact = JSON.stringify(value).replace(/\s/g, '') === text.replace(/\s/g, '');
    return `~~~json\n${isExact ? JSON.stringify(value, null, 2) : text.trimEnd()}\n~~~`;
  } catch {
    return text;
  }
}

const Reply = ({ text, reasoning }: { text: string; reasoning: string }) => (
  <>
    {reasoning.trim() && (
      <Fold
        class="thought"
        summary={
          <>
            Thought <i class="grow">{reasoning.trim().split('\n')[0]?.replaceAll('**', '')}</i>
          </>
        }
      >
        {() => <Markdown text={reasoning} />}
      </Fold>
    )}
    {text.trim() && <Markdown text={asMarkdown(text)} />}
  </>
);

const Transition = ({ kind, trigger, opening, checkpoints, step }: SessionEventOf<'transition'>) => (
  <Fold
    class="transition"
    summary={
      <>
        <b>{sentenceCase(kind)}</b> <span>{trigger}</span>
      </>
    }
  >
    {() => (
      <>
        <p class="muted">
          {joined(
            `A new segment starts after step ${step}`,
            checkpoints.length > 0 && `Reads ${checkpoints.join(', ')}`,
          )}
        </p>
        {opening && <pre>{opening}</pre>}
      </>
    )}
  </Fold>
);

function RunEnd({ entry, sessionId }: { entry: EndEntry; sessionId: string }) {
  const { status, error, runId, at, startedAt, usages, mayHaveEdited } = entry;
  const { openChanges } = useHost();
  const [isShown, setShown] = useState(false);
  const took =
    usages.length > 0 && `${counted(usages.length, 'step')} in ${duration(Date.parse(at) - Date.parse(startedAt))}`;
  return (
    <>
      <ProblemNote error={error} />
      <footer class="run-end">
        <span class="grow">{joined(status !== 'done' && sentenceCase(status), took, usageText(sumOf(usages)))}</span>
        {mayHaveEdited && runId && (
          <button
            type="button"
            class="quiet"
            aria-expanded={openChanges ? undefined : isShown}
            onClick={() => (openChanges ? openChanges(sessionId, runId) : setShown(!isShown))}
          >
            <Icon name="diff" /> Changes
          </button>
        )}
      </footer>
      {isShown && runId && <Changes sessionId={sessionId} runId={runId} />}
    </>
  );
}

function contentOf(entry: Entry, sessionId: string) {
  switch (entry.type) {
    case 'message':
      return <Message {...entry} />;
    case 'reply':
      return (
        <>
          <Reply {...entry} />
          {entry.stop !== 'complete' && <Note tone="warn" message={stops[entry.stop]} />}
        </>
      );
    case 'call':
      return <Call entry={entry} />;
    case 'plan':
      return (
        <ul class="card plan" aria-label="Plan">
          {entry.items.map(({ text, status }) => (
            <li key={text} class={status} title={sentenceCase(status)}>
              <Icon name={planIcons[status]} /> {text}
            </li>
          ))}
        </ul>
      );
    case 'notes':
      return (
        <Fold
          summary={
            <span class="grow">
              Told the model: {entry.notes.map(({ topic }) => topic.replaceAll('_', ' ')).join(', ')}
            </span>
          }
        >
          {() => entry.notes.map(({ seq, text }) => <pre key={seq}>{text}</pre>)}
        </Fold>
      );
    case 'transition':
      return <Transition {...entry} />;
    case 'waiting':
    case 'warning':
      return <Note tone="warn" message={entry.message} />;
    case 'run_end':
      return <RunEnd entry={entry} sessionId={sessionId} />;
  }
}

export function EntryView({ entry, sessionId }: { entry: Entry; sessionId: string }) {
  return useMemo(() => contentOf(entry, sessionId), [entry]);
}

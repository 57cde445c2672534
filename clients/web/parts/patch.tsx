import { useState } from 'preact/hooks';
import { useQuery } from '../hooks.ts';
import { counted } from '../words.ts';
import { Fold } from './layout.tsx';
import { Loaded, Note } from './notes.tsx';

const LINES_AT_ONCE = 400;
const OPEN_FILES = 8;

interface Line {
  kind: 'hunk' | 'added' | 'removed' | 'same';
  text: string;
  before?: number;
  after?: number;
}

/** Forgiving, since a long patch arrives cut. */
export function linesOf(patch: string): Line[] {
  const lines: Line[] = [];
  let [before, after] = [0, 0];
  for (const line of patch.trimEnd().split(/\r?\n/)) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    else if (lines.length === 0) continue;
    const text = line.slice(1);
    if (line.startsWith('+')) lines.push({ kind: 'added', text, after: after++ });
    else if (line.startsWith('-')) lines.push({ kind: 'removed', text, before: before++ });
    else if (line.startsWith(' ')) lines.push({ kind: 'same', text, before: before++, after: after++ });
    else lines.push({ kind: 'hunk', text: line });
  }
  return lines;
}

export const Tally = ({ additions, deletions }: { additions: number; deletions: number }) => (
  <span class="tally">
    <span class="good">+{additions}</span> <span class="bad">−{deletions}</span>
  </span>
);

export function Patch({ patch }: { patch: string }) {
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const lines = linesOf(patch);
  return (
    <div class="patch">
      {lines.slice(0, limit).map(({ kind, text, before, after }, index) => (
        <div key={index} class={kind}>
          <span>{before}</span>
          <span>{after}</span>
          <code>{text}</code>
        </div>
      ))}
      {lines.length > limit && (
        <button type="button" class="quiet" onClick={() => setLimit(limit * 4)}>
          {counted(lines.length - limit, 'more line')}
        </button>
      )}
    </div>
  );
}

/** What a session changed in the workspace, or one of its runs. */
export function Changes({ sessionId, runId }: { sessionId: string; runId?: string }) {
  const diff = useQuery(
    (client) => client.call('GET /v1/sessions/:id/diff', { params: { id: sessionId }, query: { run: runId } }),
    [sessionId, runId],
  );
  return (
    <Loaded query={diff}>
      {({ files, notices }) => (
        <div class="stack">
          {notices.map((notice) => (
            <Note key={notice} tone="plain" message={notice} />
          ))}
          {files.length === 0 && <p class="muted">No file was changed.</p>}
          {files.map(({ path, status, patch, binary, ...size }) => (
            <Fold
              key={path}
              class="boxed"
              startsOpen={files.length <= OPEN_FILES}
              summary={
                <>
                  <code class="grow">{path}</code>
                  <span class="muted">{status}</span>
                  <Tally {...size} />
                </>
              }
            >
              {() =>
                patch && !binary ? (
                  <Patch patch={patch} />
                ) : (
                  <pre>{binary ? 'A binary file.' : 'Too large to show.'}</pre>
                )
              }
            </Fold>
          ))}
        </div>
      )}
    </Loaded>
  );
}

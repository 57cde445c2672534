import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { usePages } from '../hooks.ts';
import { Icon } from '../parts/icon.tsx';
import { Ago, Rows, View } from '../parts/layout.tsx';
import { Empty } from '../parts/notes.tsx';
import { SessionDot } from '../parts/status.tsx';
import { hrefOf } from '../place.ts';
import { folderName, joined, spent, titleOf } from '../words.ts';

function List() {
  const query = usePages(
    (client, cursor) => client.call('GET /v1/sessions', { query: { cursor, limit: 50 } }),
    [],
    ['run'],
  );
  const empty = (
    <Empty icon="session" title="No sessions yet" text="Start one here, or with `spool run` in a terminal." />
  );
  return (
    <Rows query={query} empty={empty}>
      {({ id, title, workspace, model, isReview, forkedFrom, worktree, usage, updatedAt }) => (
        <a key={id} class="row" href={hrefOf(`sessions/${id}`)}>
          <SessionDot id={id} />
          <div class="grow">
            <h3>{titleOf({ title })}</h3>
            <p title={workspace}>
              {joined(
                folderName(worktree?.repository ?? workspace),
                worktree?.branch,
                model,
                isReview && 'review',
                forkedFrom && 'fork',
              )}
            </p>
          </div>
          <span class="figure">{spent(usage)}</span>
          <Ago at={updatedAt} />
        </a>
      )}
    </Rows>
  );
}

function marked(text: string, search: string) {
  const words = search.match(/[\p{L}\p{N}]+/gu);
  if (!words) return text;
  return text
    .split(new RegExp(`(${words.join('|')})`, 'iu'))
    .map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part));
}

function Hits({ q }: { q: string }) {
  const query = usePages((client, cursor) => client.call('GET /v1/search', { query: { q, cursor, limit: 50 } }), [q]);
  return (
    <Rows
      query={query}
      empty={<Empty icon="search" title="No match" text="No message or reply holds all of those words." />}
    >
      {({ sessionId, seq, title, snippet, type, at }) => (
        <a key={`${sessionId}/${seq}`} class="row" href={hrefOf(`sessions/${sessionId}`, { seq: `${seq}` })}>
          <div class="grow">
            <h3>{titleOf({ title })}</h3>
            <p>{marked(snippet, q)}</p>
          </div>
          <span class="figure">{type}</span>
          <Ago at={at} />
        </a>
      )}
    </Rows>
  );
}

export function Sessions({ query }: { query: URLSearchParams }) {
  const search = query.get('q');
  const [q, setQ] = useState(search ?? '');
  const box = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    setQ(search ?? '');
    if (search !== null) box.current?.focus();
  }, [query]);
  const type = (text: string) => {
    setQ(text);
    // So that Back from a hit returns to the search.
    history.replaceState(null, '', hrefOf('sessions', { q: text }));
  };
  const start = (
    <a class="button primary" href={hrefOf('new')}>
      <Icon name="plus" /> New session
    </a>
  );
  return (
    <View title="Sessions" about="From every client, the latest written to first." actions={start}>
      <label class="search">
        <Icon name="search" />
        <input
          ref={box}
          type="search"
          aria-label="Search"
          placeholder="Search messages and replies"
          value={q}
          onInput={(event) => type(event.currentTarget.value)}
        />
      </label>
      {q.trim() ? <Hits q={q} /> : <List />}
    </View>
  );
}

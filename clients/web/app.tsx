import { useEffect, useState } from 'preact/hooks';
import { useIsVisible, useLive, useQuery } from './hooks.ts';
import { Keys } from './keys.tsx';
import { Icon } from './parts/icon.tsx';
import { ConnectionNote } from './parts/notes.tsx';
import { SessionDot } from './parts/status.tsx';
import { hrefOf, type Place, usePlace } from './place.ts';
import { ThemeButton } from './theme.tsx';
import { Inbox } from './views/inbox.tsx';
import { NewSession } from './views/new-session.tsx';
import { Queue } from './views/queue.tsx';
import { SessionView } from './views/session.tsx';
import { Sessions } from './views/sessions.tsx';
import { UsageView } from './views/usage.tsx';
import { VerificationView } from './views/verification.tsx';
import { Verifications } from './views/verifications.tsx';
import { titleOf } from './words.ts';

const sections = [
  { path: '', label: 'Needs you', icon: 'inbox' },
  { path: 'queue', label: 'Queue', icon: 'queue' },
  { path: 'sessions', label: 'Sessions', icon: 'session' },
  { path: 'verifications', label: 'Verifications', icon: 'verify' },
  { path: 'usage', label: 'Usage', icon: 'chart' },
] as const;

function viewAt({ section, id, query }: Place) {
  if (section === 'sessions' && id) return <SessionView key={id} id={id} query={query} />;
  if (section === 'sessions') return <Sessions query={query} />;
  if (section === 'verifications') return id ? <VerificationView key={id} id={id} /> : <Verifications />;
  return new Map([
    ['queue', <Queue key="queue" />],
    ['usage', <UsageView key="usage" />],
    ['new', <NewSession key="new" />],
  ]).get(section);
}

/** Visible tabs watch the daemon, and so does one more, whose title tells when a person is needed. */
function useWatching(onFailure: (error: unknown) => void) {
  const live = useLive();
  const [isLookout, setLookout] = useState(false);
  const isWatching = useIsVisible() || isLookout;
  useEffect(() => void navigator.locks.request('spool.lookout', () => new Promise(() => setLookout(true))), []);
  useEffect(() => {
    if (!isWatching) return;
    const ending = new AbortController();
    live.watch(ending.signal).catch((error) => ending.signal.aborted || onFailure(error));
    return () => ending.abort();
  }, [isWatching]);
  return live;
}

export function App({ onFailure, onLogOut }: { onFailure(error: unknown): void; onLogOut(): void }) {
  const place = usePlace();
  const live = useWatching(onFailure);
  const signoffs = useQuery((client) => client.all('GET /v1/signoffs'), [], ['verification']);
  const recent = useQuery((client) => client.call('GET /v1/sessions', { query: { limit: 12 } }), [], ['run']);
  const signoffCount = signoffs.data?.length ?? 0;
  const needs = () => live.approvals.length + live.stuckRuns.length + signoffCount;
  useEffect(() => {
    // Not by drawing: a hidden tab gets no frames.
    const entitle = () => {
      document.title = needs() > 0 ? `(${needs()}) Spool` : 'Spool';
    };
    entitle();
    return live.subscribe(entitle);
  }, [signoffCount]);
  const counts: Record<string, number> = { '': needs(), queue: live.runs.length };

  return (
    <div class="app">
      <aside>
        <div class="brand">
          <img src="/icon.svg" alt="" width="22" height="22" />
          <span>Spool</span>
          <a class="button quiet" href={hrefOf('new')} title="New session">
            <Icon name="plus" />
          </a>
        </div>
        <nav aria-label="Sections">
          {sections.map(({ path, label, icon }) => (
            <a key={path} href={hrefOf(path)} aria-current={place.section === path && 'page'} title={label}>
              <Icon name={icon} />
              <span class="label">{label}</span>
              {!!counts[path] && <span class={path ? 'count' : 'count urgent'}>{counts[path]}</span>}
            </a>
          ))}
        </nav>
        <nav class="recent" aria-label="Recent sessions">
          {!!recent.data?.items.length && <h2>Recent</h2>}
          {recent.data?.items.map((session) => (
            <a key={session.id} href={hrefOf(`sessions/${session.id}`)} aria-current={place.id === session.id}>
              <SessionDot id={session.id} />
              <span class="label">{titleOf(session)}</span>
            </a>
          ))}
        </nav>
        <footer>
          <span class={`dot ${live.connection === 'open' ? 'good' : 'warn'}`} />
          <span class="label">{live.connection === 'open' ? 'Connected' : 'Connecting'}</span>
          <Keys sections={sections.map(({ path }) => path)} />
          <ThemeButton />
          <button type="button" class="quiet" title="Log out" onClick={onLogOut}>
            <Icon name="leave" />
          </button>
        </footer>
      </aside>
      <main>
        <ConnectionNote />
        {viewAt(place) ?? <Inbox signoffs={signoffs} />}
      </main>
    </div>
  );
}

import { render } from 'preact';
import { hasCode } from '../sdk/error.ts';
import { App } from './app.tsx';
import { type Host, HostContext } from './host.ts';
import { Live } from './live.ts';
import { forgetToken, logIn, logOut } from './login.ts';
import { ProblemNote } from './parts/notes.tsx';
import { currentPlace, go, hrefOf } from './place.ts';
import { applyTheme } from './theme.tsx';
import { rememberWorkspace } from './views/new-session.tsx';
import './styles/page.css';

function showDoor(error: unknown): void {
  render(
    <main class="door">
      <img src="/icon.svg" alt="" width="44" height="44" />
      <h1>Spool</h1>
      <ProblemNote error={error} />
    </main>,
    document.body,
  );
}

async function start(): Promise<void> {
  const { query } = currentPlace();
  const [code, session, workspace] = [query.get('login'), query.get('session'), query.get('workspace')];
  if (code) history.replaceState(null, '', hrefOf(session ? `sessions/${session}` : ''));
  const client = await logIn(code);
  if (code && workspace) rememberWorkspace(workspace);
  const host: Host = { client, live: new Live(client), openSession: (id) => go(`sessions/${id}`) };
  render(
    <HostContext.Provider value={host}>
      <App
        onFailure={(error) => showDoor(hasCode(error, 'unauthorized') ? forgetToken() : error)}
        onLogOut={() => logOut(client).then(showDoor)}
      />
    </HostContext.Provider>,
    document.body,
  );
}

applyTheme();
// A link pasted into an open tab changes only the fragment, which loads nothing.
addEventListener('hashchange', () => currentPlace().query.has('login') && location.reload());
start().catch(showDoor);

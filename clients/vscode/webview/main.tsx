import { render } from 'preact';
import { ApiClient } from '../../sdk/portable.ts';
import { Conversation } from '../../web/conversation/conversation.tsx';
import { useQuery } from '../../web/hooks.ts';
import { type Host, HostContext } from '../../web/host.ts';
import { Live } from '../../web/live.ts';
import { ConnectionNote, Loaded, ProblemNote } from '../../web/parts/notes.tsx';
import type { FromView } from '../messages.ts';
import { relayedTransport } from './transport.ts';
import './editor.css';

declare function acquireVsCodeApi(): { postMessage(message: FromView): void; setState(state: object): void };

const editor = acquireVsCodeApi();
const id = decodeURIComponent(document.body.dataset.session ?? '');
const client = new ApiClient(relayedTransport(editor.postMessage));
const host: Host = {
  client,
  live: new Live(client),
  openSession: (sessionId) => editor.postMessage({ type: 'openSession', sessionId }),
  openChanges: (sessionId, runId) => editor.postMessage({ type: 'openChanges', sessionId, runId }),
};

function View() {
  const query = useQuery(() => client.call('GET /v1/sessions/:id', { params: { id } }), []);
  return (
    <>
      <ConnectionNote />
      <Loaded query={query}>{(session) => <Conversation session={session} takesFocus />}</Loaded>
    </>
  );
}

editor.setState({ sessionId: id });
render(
  <HostContext.Provider value={host}>
    <View />
  </HostContext.Provider>,
  document.body,
);
host.live.watch(new AbortController().signal).catch((error) => render(<ProblemNote error={error} />, document.body));

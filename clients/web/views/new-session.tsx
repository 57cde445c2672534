import { useRef, useState } from 'preact/hooks';
import { Composer } from '../conversation/composer.tsx';
import { useQuery } from '../hooks.ts';
import { useHost } from '../host.ts';
import { View } from '../parts/layout.tsx';

const WORKSPACE_KEY = 'spool.workspace';

export const rememberWorkspace = (path: string): void => localStorage.setItem(WORKSPACE_KEY, path);

export function NewSession() {
  const { client, openSession } = useHost();
  const [workspace, setWorkspace] = useState(localStorage.getItem(WORKSPACE_KEY) ?? '');
  const { data } = useQuery(() => client.call('GET /v1/sessions'), []);
  const known = new Set(data?.items.map((session) => session.worktree?.repository ?? session.workspace));
  /** By workspace, so that a second try at a refused message makes no second session. */
  const made = useRef(new Map<string, string>()).current;

  async function start(input: string, key: string): Promise<void> {
    const id = made.get(workspace) ?? (await client.call('POST /v1/sessions', { body: { workspace } })).id;
    made.set(workspace, id);
    await client.send(id, { input }, key);
    rememberWorkspace(workspace);
    openSession(id);
  }

  return (
    <View title="New session" about="It runs with the workspace's config, as it would from a terminal there.">
      <label class="field">
        Workspace
        <input
          list="workspaces"
          placeholder="/path/to/project"
          value={workspace}
          onInput={(event) => setWorkspace(event.currentTarget.value)}
        />
      </label>
      <datalist id="workspaces">
        {[...known].map((path) => (
          <option key={path} value={path} />
        ))}
      </datalist>
      <Composer name="new" placeholder="What should the agent do?" takesFocus onSend={start} />
    </View>
  );
}

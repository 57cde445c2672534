import { useState } from 'preact/hooks';
import { hasCode } from '../../sdk/error.ts';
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

  async function start(input: string, key: string): Promise<void> {
    // A second try, also after a reload, goes to the session that the first one made.
    const madeKey = `spool.made.${workspace}`;
    const id = sessionStorage.getItem(madeKey) ?? (await client.call('POST /v1/sessions', { body: { workspace } })).id;
    sessionStorage.setItem(madeKey, id);
    rememberWorkspace(workspace);
    await client.send(id, { input }, key).catch((error) => {
      if (hasCode(error, 'session_not_found')) sessionStorage.removeItem(madeKey);
      throw error;
    });
    sessionStorage.removeItem(madeKey);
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

import type * as acp from '@agentclientprotocol/sdk';
import type { Permissions, Pin } from '../sdk/index.ts';

const MODES: Record<Permissions, Omit<acp.SessionMode, 'id'>> = {
  'read-only': { name: 'Read only', description: 'Changes nothing.' },
  'workspace-write': { name: 'Workspace write', description: 'Changes files in the workspace, and asks for more.' },
  'full-access': { name: 'Full access', description: 'Runs commands with no sandbox.' },
};

/** An option's id is its key in config.toml, but for the mode, which editors know by that name. */
export const SETTING_OF_OPTION = new Map([
  ['mode', 'permissions'],
  ['model', 'model'],
]);

export interface Options {
  modes: acp.SessionModeState;
  configOptions: acp.SessionConfigOption[];
}

/** The modes twice over, since older editors know `modes` alone. */
export function optionsOf({ permissions, model }: Pin['config'], models: string[]): Options {
  const modes = Object.entries(MODES);
  return {
    modes: { currentModeId: permissions, availableModes: modes.map(([id, mode]) => ({ id, ...mode })) },
    configOptions: [
      {
        ...{ id: 'mode', name: 'Permissions', category: 'mode', type: 'select', currentValue: permissions },
        options: modes.map(([value, mode]) => ({ value, ...mode })),
      },
      {
        ...{ id: 'model', name: 'Model', category: 'model', type: 'select', currentValue: model },
        options: (models.includes(model) ? models : [model, ...models]).map((value) => ({ value, name: value })),
      },
    ],
  };
}

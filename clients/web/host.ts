import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { ApiClient } from '../sdk/portable.ts';
import type { Live } from './live.ts';

/** What the views need from the browser or the editor that shows them. */
export interface Host {
  client: ApiClient;
  live: Live;
  openSession(id: string): void;
  /** Where there is a diff editor. Without it, a run's change is shown in place. */
  openChanges?(sessionId: string, runId: string): void;
}

export const HostContext = createContext<Host | undefined>(undefined);

export function useHost(): Host {
  const host = useContext(HostContext);
  if (!host) throw new Error('A view is shown outside a HostContext.');
  return host;
}

/** The least time between two loads of one thing, however busy the daemon is. */
const PAUSE_MS = 150;

/** Calls `load`, which must not throw, at once. Calls that come meanwhile make for one more, after a pause. */
export function coalesced(load: () => Promise<unknown>): () => void {
  let [isLoading, isStale] = [false, false];
  return async () => {
    isStale = true;
    if (isLoading) return;
    for (isLoading = true; isStale; await new Promise((done) => setTimeout(done, PAUSE_MS))) {
      isStale = false;
      await load();
    }
    isLoading = false;
  };
}

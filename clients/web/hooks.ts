import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { ApiClient, Page } from '../sdk/portable.ts';
import { coalesced } from './coalesced.ts';
import { useHost } from './host.ts';
import type { Live, Topic } from './live.ts';

/** Returns a function that draws the component again, at most once a frame. */
export function useRedraw(): () => void {
  const [, setFrame] = useState(0);
  return useMemo(() => {
    let isDue = false;
    return () => {
      if (isDue) return;
      isDue = true;
      requestAnimationFrame((time) => {
        isDue = false;
        setFrame(time);
      });
    };
  }, []);
}

export function useLive(): Live {
  const { live } = useHost();
  const redraw = useRedraw();
  useEffect(() => {
    redraw();
    return live.subscribe(redraw);
  }, [live]);
  return live;
}

/** Follows a value outside preact, which may change whenever `target` fires `type`. */
export function useOutside<Value>(target: EventTarget, type: string, read: () => Value): Value {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const update = () => setValue(read());
    update();
    target.addEventListener(type, update);
    return () => target.removeEventListener(type, update);
  }, []);
  return value;
}

/** A browser allows six connections to a host, so a tab that nobody sees gives up its streams. */
export const useIsVisible = (): boolean => useOutside(document, 'visibilitychange', () => !document.hidden);

export interface Query<Data> {
  data?: Data;
  error?: unknown;
  reload(): void;
}

/** Loads when `keys` change, when the connection opens, and when the daemon reports a change of one of `topics`. */
export function useQuery<Data>(
  load: (client: ApiClient, signal: AbortSignal) => Promise<Data>,
  keys: unknown[],
  topics: Topic[] = [],
): Query<Data> {
  const { client, live } = useHost();
  const [result, setResult] = useState<Omit<Query<Data>, 'reload'>>({});
  const reload = useRef(() => {});
  useEffect(() => {
    const ending = new AbortController();
    const { signal } = ending;
    reload.current = coalesced(
      async () =>
        signal.aborted ||
        load(client, signal).then(
          (data) => signal.aborted || setResult({ data }),
          (error) => signal.aborted || setResult(({ data }) => ({ data, error })),
        ),
    );
    reload.current();
    const unsubscribe = live.subscribe((event) => {
      if (event.type === 'connection' ? event.state === 'open' : topics.includes(event.type)) reload.current();
    });
    return () => {
      unsubscribe();
      ending.abort();
    };
  }, keys);
  return { ...result, reload: () => reload.current() };
}

export type PagedQuery<Item> = Query<Item[]> & { more?: () => void };

/** A list that starts with one page, and grows by `more`. */
export function usePages<Item>(
  load: (client: ApiClient, cursor: string | undefined) => Promise<Page<Item>>,
  keys: unknown[],
  topics?: Topic[],
): PagedQuery<Item> {
  const [count, setCount] = useState(1);
  const { data, ...query } = useQuery(
    async (client) => {
      const pages = [await load(client, undefined)];
      for (let next = pages[0]?.next; next && pages.length < count; next = pages.at(-1)?.next) {
        pages.push(await load(client, next));
      }
      return pages;
    },
    [...keys, count],
    topics,
  );
  const more = data?.at(-1)?.next ? () => setCount(count + 1) : undefined;
  return { ...query, data: data?.flatMap(({ items }) => items), more };
}

export interface Action {
  isBusy: boolean;
  error?: unknown;
  run(work: (client: ApiClient) => Promise<unknown>): Promise<void>;
}

/** Something that a person sets off: one at a time, with its failure kept to be shown. */
export function useAction(): Action {
  const { client } = useHost();
  const [state, setState] = useState<Omit<Action, 'run'>>({ isBusy: false });
  return {
    ...state,
    async run(work) {
      if (state.isBusy) return;
      setState({ isBusy: true });
      await work(client).then(
        () => setState({ isBusy: false }),
        (error) => setState({ isBusy: false, error }),
      );
    },
  };
}

import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { PagedQuery } from '../hooks.ts';
import { useRedraw } from '../hooks.ts';
import { ago } from '../words.ts';
import { Icon } from './icon.tsx';
import { Loaded } from './notes.tsx';

interface ViewProps {
  title: ComponentChildren;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export const Heading = ({ title, about, actions }: ViewProps) => (
  <header class="heading">
    <div>
      <h1>{title}</h1>
      {about && <p class="muted">{about}</p>}
    </div>
    {actions}
  </header>
);

export const Scroll = ({ children }: { children: ComponentChildren }) => (
  <div class="scroll">
    <div class="column">{children}</div>
  </div>
);

export const View = ({ children, ...heading }: ViewProps) => (
  <Scroll>
    <Heading {...heading} />
    {children}
  </Scroll>
);

export const Section = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <section class="stack" aria-label={title}>
    <h2>{title}</h2>
    {children}
  </section>
);

interface RowsProps<Item> {
  query: PagedQuery<Item>;
  empty: ComponentChildren;
  children(item: Item): ComponentChildren;
}

export function Rows<Item>({ query, empty, children }: RowsProps<Item>) {
  return (
    <>
      <Loaded query={query}>
        {(items) => (items.length > 0 ? <div class="rows">{items.map(children)}</div> : empty)}
      </Loaded>
      {query.more && (
        <button type="button" class="more" onClick={query.more}>
          Show more
        </button>
      )}
    </>
  );
}

interface FoldProps {
  class?: string;
  summary: ComponentChildren;
  startsOpen?: boolean;
  /** A function, so that what is folded costs nothing. */
  children(): ComponentChildren;
}

export function Fold({ class: name = '', summary, startsOpen = false, children }: FoldProps) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class={`fold ${name}`} open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        {summary}
      </summary>
      {isOpen && <div class="folded">{children()}</div>}
    </details>
  );
}

export function Ago({ at }: { at: string }) {
  const redraw = useRedraw();
  useEffect(() => {
    const timer = setInterval(redraw, 60_000);
    return () => clearInterval(timer);
  }, []);
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {ago(at)}
    </time>
  );
}

export const Figures = ({ of }: { of: [label: string, value: string, remark?: string][] }) => (
  <dl class="figures">
    {of.map(([label, value, remark]) => (
      <div key={label} class="card">
        <dt>{label}</dt>
        <dd>{value}</dd>
        {remark && <dd class="muted">{remark}</dd>}
      </div>
    ))}
  </dl>
);

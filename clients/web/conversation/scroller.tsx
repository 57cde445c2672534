import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';

/** How many entries are in the document at once, however long the session is. */
const WINDOW = 120;
const SLIDE = 30;
/** The window slides when its edge is this near, so that the reader never meets it. */
const MARGIN_PX = 600;
const AT_END_PX = 40;

const belowOf = (box: Element): number => box.scrollHeight - box.scrollTop - box.clientHeight;

interface ScrollerProps {
  count: number;
  /** The entry to start at. Default: the end, which is then followed. */
  startAt?: number;
  /** How many messages were sent from here. Each brings the end back into view. */
  sent: number;
  entry(index: number): ComponentChildren;
  /** What comes after the last entry. */
  children: ComponentChildren;
}

/** Scrolls through any number of entries, of any height, by sliding a window over them. */
export function Scroller({ count, startAt, sent, entry, children }: ScrollerProps) {
  const viewport = useRef<HTMLDivElement>(null);
  /** The first entry of the window; undefined while the end is followed. */
  const [held, hold] = useState(startAt === undefined ? undefined : Math.max(0, startAt - SLIDE));
  const anchor = useRef<{ element: Element; top: number }>(undefined);
  const lastTop = useRef(0);
  const heightAtClick = useRef(0);
  const last = Math.max(0, count - WINDOW);
  const first = Math.min(held ?? last, last);

  function onScroll({ currentTarget: box }: { currentTarget: HTMLDivElement }) {
    const below = belowOf(box);
    const wentUp = box.scrollTop < lastTop.current;
    lastTop.current = box.scrollTop;
    if (first === last && below < AT_END_PX) return hold(undefined);
    // Growth moves the end away too, but only a person scrolls up.
    if (held === undefined && !wentUp) return;
    const slide = box.scrollTop < MARGIN_PX ? -SLIDE : below < MARGIN_PX ? SLIDE : 0;
    const next = Math.max(0, Math.min(last, first + slide));
    const element = box.querySelector(`[data-entry="${Math.max(first, next)}"]`);
    if (element && next !== first) anchor.current = { element, top: element.getBoundingClientRect().top };
    hold(next);
  }

  useLayoutEffect(() => {
    const box = viewport.current;
    if (!box || !anchor.current) return;
    box.scrollTop += anchor.current.element.getBoundingClientRect().top - anchor.current.top;
    anchor.current = undefined;
  }, [first]);

  useLayoutEffect(() => {
    const box = viewport.current;
    if (!box) return;
    const observer = new ResizeObserver(() => {
      if (held === undefined) box.scrollTop = box.scrollHeight;
      else if (first === last && belowOf(box) < AT_END_PX && box.scrollHeight !== heightAtClick.current)
        hold(undefined);
      lastTop.current = box.scrollTop;
    });
    for (const element of [box, ...box.children]) observer.observe(element);
    return () => observer.disconnect();
  }, [held === undefined, first === last]);

  /** What a person unfolds must not be scrolled away from under them. */
  function onClick({ target, currentTarget: box }: MouseEvent & { currentTarget: HTMLDivElement }): void {
    if (!(target instanceof Element && target.closest('summary, [aria-expanded]'))) return;
    heightAtClick.current = box.scrollHeight > box.clientHeight ? box.scrollHeight : 0;
    hold(first);
  }

  useLayoutEffect(() => void (sent > 0 && hold(undefined)), [sent]);
  useLayoutEffect(() => viewport.current?.querySelector('.sought')?.scrollIntoView({ block: 'center' }), []);

  const indexes = Array.from({ length: Math.min(WINDOW, count - first) }, (_, offset) => first + offset);
  return (
    <div class="scroller">
      <div
        ref={viewport}
        class="scroll"
        role="log"
        aria-live="off"
        aria-label="Transcript"
        onScroll={onScroll}
        onClickCapture={onClick}
      >
        <div class="column">
          {indexes.map((index) => (
            <div key={index} data-entry={index} class={index === startAt ? 'entry sought' : 'entry'}>
              {entry(index)}
            </div>
          ))}
          {first === last && children}
        </div>
      </div>
      {held !== undefined && (
        <button type="button" class="to-end" onClick={() => hold(undefined)}>
          <Icon name="down" /> Latest
        </button>
      )}
    </div>
  );
}

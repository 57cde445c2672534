import { useEffect, useRef } from 'preact/hooks';
import { Icon } from './parts/icon.tsx';
import { go } from './place.ts';

const help = [
  ['1 … 5', 'Go to a section'],
  ['/', 'Search sessions'],
  ['n', 'New session'],
  ['j  k', 'Next and previous row'],
  ['r', 'Write in the message box'],
  ['Esc', 'Leave a text box'],
  ['?', 'Show these keys'],
];

function moveFocus(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('main :is(a.row, summary, .card[tabindex])')];
  const at = rows.findLastIndex((row) => row.contains(document.activeElement));
  rows[at < 0 ? 0 : at + step]?.focus();
}

/** Listens for the page's keys, and lists them. */
export function Keys({ sections }: { sections: string[] }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const focus = (selector: string) => document.querySelector<HTMLElement>(selector)?.focus();
    const actions: Record<string, () => void> = {
      ...Object.fromEntries(sections.map((path, index) => [index + 1, () => go(path)])),
      '/': () => (document.querySelector('[type=search]') ? focus('[type=search]') : go('sessions', { q: '' })),
      n: () => go('new'),
      j: () => moveFocus(1),
      k: () => moveFocus(-1),
      r: () => focus('.composer textarea'),
      '?': () => dialog.current?.showModal(),
    };
    const onKey = (event: KeyboardEvent) => {
      const { key, target, ctrlKey, metaKey, altKey } = event;
      if (target instanceof HTMLElement && target.matches('input, textarea, select')) {
        if (key === 'Escape') target.blur();
      } else if (actions[key] && !ctrlKey && !metaKey && !altKey) {
        event.preventDefault();
        actions[key]();
      }
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);

  return (
    <>
      <button type="button" class="quiet" title="Keys" onClick={() => dialog.current?.showModal()}>
        <Icon name="keys" />
      </button>
      <dialog ref={dialog} class="keys" aria-label="Keys">
        <h2>Keys</h2>
        <dl>
          {help.map(([keys = '', meaning]) => (
            <div key={keys} class="key">
              <dt>{meaning}</dt>
              <dd>{keys.split(/ +/).map((key) => (key === '…' ? key : <kbd key={key}>{key}</kbd>))}</dd>
            </div>
          ))}
        </dl>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </dialog>
    </>
  );
}

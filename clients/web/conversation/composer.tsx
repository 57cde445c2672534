import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useAction } from '../hooks.ts';
import { Icon } from '../parts/icon.tsx';
import { ProblemNote } from '../parts/notes.tsx';

interface ComposerProps {
  /** Names the draft, which outlives a reload. */
  name: string;
  placeholder: string;
  takesFocus?: boolean;
  /** `key` stays the same while the text does, so sending it again after a lost answer makes no second run. */
  onSend(text: string, key: string): Promise<unknown>;
  children?: ComponentChildren;
}

const drafted = (text: string) => ({ text, key: crypto.randomUUID() as string });

export function Composer({ name, placeholder, takesFocus, onSend, children }: ComposerProps) {
  const storageKey = `spool.draft.${name}`;
  const [draft, setDraft] = useState(() => drafted(sessionStorage.getItem(storageKey) ?? ''));
  const box = useRef<HTMLTextAreaElement>(null);
  const action = useAction();
  useLayoutEffect(() => void (takesFocus && box.current?.focus()), []);

  function write(text: string): void {
    setDraft(drafted(text));
    if (text) sessionStorage.setItem(storageKey, text);
    else sessionStorage.removeItem(storageKey);
  }

  function send(event: Event): void {
    event.preventDefault();
    if (!draft.text.trim()) return;
    action.run(async () => {
      await onSend(draft.text, draft.key);
      // What was typed meanwhile is the start of the next message.
      const now = box.current?.value ?? '';
      write(now.startsWith(draft.text) ? now.slice(draft.text.length) : now);
    });
  }

  return (
    <>
      <ProblemNote error={action.error} />
      <form class="composer" onSubmit={send}>
        <textarea
          ref={box}
          aria-label="Message"
          placeholder={placeholder}
          value={draft.text}
          onInput={(event) => write(event.currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && !event.shiftKey && !event.isComposing && send(event)}
        />
        <div class="actions">
          <span class="grow muted">Enter sends · Shift+Enter adds a line</span>
          {children}
          <button type="submit" class="primary" disabled={action.isBusy || !draft.text.trim()}>
            <Icon name="up" /> Send
          </button>
        </div>
      </form>
    </>
  );
}

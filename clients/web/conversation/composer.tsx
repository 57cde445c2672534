import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { hasCode } from '../../sdk/error.ts';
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

/** The key of the last try at sending, if that had this text and got no answer; or else a new one. */
function keyFor(text: string, storageKey: string): string {
  const tried: { text: string; key: string } | null = JSON.parse(sessionStorage.getItem(storageKey) ?? 'null');
  const key = tried?.text === text ? tried.key : crypto.randomUUID();
  sessionStorage.setItem(storageKey, JSON.stringify({ text, key }));
  return key;
}

export function Composer({ name, placeholder, takesFocus, onSend, children }: ComposerProps) {
  const [storageKey, triedKey] = [`spool.draft.${name}`, `spool.tried.${name}`];
  const [draft, setDraft] = useState(() => sessionStorage.getItem(storageKey) ?? '');
  const box = useRef<HTMLTextAreaElement>(null);
  const action = useAction();
  useLayoutEffect(() => void (takesFocus && box.current?.focus()), []);

  function write(text: string): void {
    setDraft(text);
    if (text) sessionStorage.setItem(storageKey, text);
    else sessionStorage.removeItem(storageKey);
  }

  function send(event: Event): void {
    event.preventDefault();
    if (!draft.trim()) return;
    action.run(async () => {
      await onSend(draft, keyFor(draft, triedKey)).catch((error) => {
        // The earlier try arrived, with another choice of when to send.
        if (!hasCode(error, 'idempotency_conflict')) throw error;
      });
      sessionStorage.removeItem(triedKey);
      // What was typed meanwhile is the start of the next message.
      const now = box.current?.value ?? '';
      write(now.startsWith(draft) ? now.slice(draft.length) : now);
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
          value={draft}
          onInput={(event) => write(event.currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && !event.shiftKey && !event.isComposing && send(event)}
        />
        <div class="actions">
          <span class="grow muted">Enter sends · Shift+Enter adds a line</span>
          {children}
          <button type="submit" class="primary" disabled={action.isBusy || !draft.trim()}>
            <Icon name="up" /> Send
          </button>
        </div>
      </form>
    </>
  );
}

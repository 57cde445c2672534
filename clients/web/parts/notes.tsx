import type { ComponentChildren } from 'preact';
import { messageOf } from '../../sdk/error.ts';
import { type Query, useLive } from '../hooks.ts';
import { Icon, type IconName } from './icon.tsx';

/** Spool's own sentences, which put commands in backticks. */
export const Sentence = ({ text }: { text: string }) => (
  <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={part}>{part}</code> : part))}</>
);

export function Note({ tone, message, hint }: { tone: 'warn' | 'bad' | 'plain'; message: string; hint?: string }) {
  return (
    <div class={`note ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
      <Icon name="alert" />
      <p>
        <Sentence text={message} />{' '}
        <span class="muted">
          <Sentence text={hint ?? ''} />
        </span>
      </p>
    </div>
  );
}

/** Takes what was thrown, or a problem from the API. */
export function ProblemNote({ error }: { error: unknown }) {
  if (!error) return null;
  const { message = messageOf(error), hint } = error as { message?: string; hint?: string };
  return <Note tone="bad" message={message} hint={hint} />;
}

const absences: Record<string, string> = {
  lost: 'Lost the daemon. Nothing that it accepted is lost; `spool daemon start` brings it back.',
  stopped: 'The daemon was stopped. This view carries on after `spool daemon start`.',
};

export function ConnectionNote() {
  const message = absences[useLive().connection];
  return <div role="status">{message && <Note tone="warn" message={message} />}</div>;
}

export const Empty = ({ icon, title, text }: { icon: IconName; title: string; text: string }) => (
  <div class="empty">
    <Icon name={icon} />
    <h2>{title}</h2>
    <p>
      <Sentence text={text} />
    </p>
  </div>
);

/** A query's failure, and its data once there is some. */
export function Loaded<Data>({ query, children }: { query: Query<Data>; children(data: Data): ComponentChildren }) {
  return (
    <>
      <ProblemNote error={query.error} />
      {query.data !== undefined && children(query.data)}
    </>
  );
}

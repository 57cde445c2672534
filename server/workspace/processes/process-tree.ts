import { setTimeout } from 'node:timers/promises';
import { type ListedProcess, listProcesses } from './process-list.ts';

export const MARK_VARIABLE = 'SPOOL_PROCESS';

const GRACE_MS = 1000;
const GIVE_UP_MS = 5000;

export interface Tree {
  mark: string;
  pid: number | null;
  started: string | null;
}

/**
 * Ends a program and all that it started: politely, and after a second by force. A process belongs to the tree if
 * it carries the mark, or is the child of a member, or is in a member's group. So neither `setsid` nor an emptied
 * environment takes it out. `fresh` says that the program has only just ended, so that its pid cannot be another's.
 */
export async function endTree({ mark, pid, started }: Tree, { fresh = false } = {}): Promise<void> {
  const verdicts = new Map<string, boolean>([[`${pid} ${started}`, true]]);
  const nameOf = (listed: ListedProcess) => `${listed.pid} ${listed.started}`;
  const groups = new Set(fresh && pid ? [pid] : []);

  async function findMembers(): Promise<ListedProcess[]> {
    const all = (await listProcesses()).filter((listed) => listed.pid !== process.pid);
    await Promise.all(
      all
        .filter((listed) => !verdicts.has(nameOf(listed)))
        .map(async (listed) => {
          verdicts.set(nameOf(listed), (await listed.environment()).includes(`${MARK_VARIABLE}=${mark}`));
        }),
    );
    const members = new Set(all.filter((listed) => verdicts.get(nameOf(listed))));
    for (const listed of all) if (groups.has(listed.group)) members.add(listed);
    // A set's iterator also visits what is added on the way.
    for (const member of members) {
      verdicts.set(nameOf(member), true);
      if (member.group === member.pid || member.group === pid) groups.add(member.group);
      for (const other of all) if (other.parent === member.pid || groups.has(other.group)) members.add(other);
    }
    return [...members];
  }

  const since = performance.now();
  const warned = new Set<string>();
  // The system tells only a parent of a process's end, so this looks again.
  for (let pause = 2; performance.now() - since < GIVE_UP_MS; pause = Math.min(pause * 2, 100)) {
    const members = await findMembers();
    if (members.length === 0) return;
    for (const member of members) {
      if (performance.now() - since > GRACE_MS) signal(member, 'SIGKILL');
      else if (!warned.has(nameOf(member))) signal(member, 'SIGTERM');
      warned.add(nameOf(member));
    }
    await setTimeout(pause);
  }
}

function signal({ pid }: ListedProcess, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has just ended, or is another user's by way of sudo.
  }
}

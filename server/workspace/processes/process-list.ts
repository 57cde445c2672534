import { execFile } from 'node:child_process';
import { constants, readdirSync, readFileSync } from 'node:fs';
import { lstat, readdir, readFile, readlink } from 'node:fs/promises';
import { promisify } from 'node:util';
import { takingTurns } from '../pace.ts';

export interface ListedProcess {
  pid: number;
  parent: number;
  group: number;
  /** Differs between any two processes that ever had this pid. */
  started: string;
  /** The environment that it started with. Empty for another user's process. */
  environment(): Promise<string>;
}

/** The living processes of this machine, or the one with this pid. */
export const listProcesses = (pid?: number): Promise<ListedProcess[]> =>
  process.platform === 'linux' ? fromProc(pid) : fromPs(pid);

/** The real paths that a process and its descendants hold open for writing. Only on Linux. */
export async function filesOpenForWriting(pid: number): Promise<string[]> {
  const all = await fromProc();
  const tree = new Set([pid]);
  for (const member of tree) for (const listed of all) if (listed.parent === member) tree.add(listed.pid);
  const ofProcess = async (member: number) => {
    const links = (await readdir(`/proc/${member}/fd`)).map((name) => `/proc/${member}/fd/${name}`);
    return settled(
      links.map(async (link) => ((await lstat(link)).mode & constants.S_IWUSR ? [await readlink(link)] : [])),
    );
  };
  return settled([...tree].map(ofProcess));
}

/** Processes end, and files are closed, while they are being listed. */
const settled = async (lists: Promise<string[]>[]): Promise<string[]> =>
  (await Promise.all(lists.map((list) => list.catch(() => [])))).flat();

async function fromProc(only?: number): Promise<ListedProcess[]> {
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
  const pids = only ? [only] : readdirSync('/proc').map(Number).filter(Boolean);
  const listed: ListedProcess[] = [];
  const turn = takingTurns();
  for (const pid of pids) {
    if (turn.isOver()) await turn.next();
    const [state, parent, group, ...rest] = statFields(pid);
    if (!state || state === 'Z') continue;
    listed.push({
      pid,
      parent: Number(parent),
      group: Number(group),
      started: `${boot} ${rest[16]}`,
      environment: () => readFile(`/proc/${pid}/environ`, 'latin1').catch(() => ''),
    });
  }
  return listed;
}

/** The fields after the name, which may itself hold spaces and brackets. None if the process has just ended. */
function statFields(pid: number): string[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  } catch {
    return [];
  }
}

async function fromPs(only?: number): Promise<ListedProcess[]> {
  const columns = ['-Eww', '-o', 'pid=,ppid=,pgid=,state=,lstart=,command='];
  const { stdout } = await promisify(execFile)('/bin/ps', [...columns, only ? `-p${only}` : '-x'], {
    env: { LC_ALL: 'C', TZ: 'UTC' },
    maxBuffer: Infinity,
  }).catch(() => ({ stdout: '' })); // It fails when nothing matches.
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.{24})(.*)$/gm)].map(
    ([, pid, parent, group, started = '', commandAndEnvironment = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started,
      environment: async () => commandAndEnvironment,
    }),
  );
}

import type { FolderCopy } from './folder-copies.ts';
import type { StandIn } from './stand-ins.ts';

// Changes to the runtime's bubblewrap command, for which it has no setting. Should its wording change,
// they do nothing, and the command is confined the more.

const AFTER_MOUNTS = ' --dev /dev --unshare-pid ';
const FIRST_MOUNT = ' --ro-bind / / ';
const OWN_NETWORK = ' --unshare-net ';

/** Linux takes no argument over 128 KiB. */
const SCRIPT_BYTES = 120_000;

export const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** The command is a shell and its script. */
const editScript = (command: string[], edit: (script: string) => string): string[] => [
  ...command.slice(0, -1),
  ...command.slice(-1).map(edit),
];

export const withStandIns = (command: string[], standIns: StandIn[]): string[] =>
  editScript(command, (script) => {
    const at = script.lastIndexOf(AFTER_MOUNTS);
    const mounts = standIns.map(({ source, path }) => ` --ro-bind ${quote(source)} ${quote(path)}`);
    return at < 0 ? script : script.slice(0, at) + mounts.join('') + script.slice(at);
  });

/** Gives nothing if the command has no room for them. The runtime's own mounts go on top. */
export function withFolderCopies(command: string[], copies: FolderCopy[]): string[] | undefined {
  const script = command.at(-1) ?? '';
  const [first, last] = [script.indexOf(FIRST_MOUNT), script.lastIndexOf(AFTER_MOUNTS)];
  const mounts = copies.flatMap(({ folder, entries }) => [
    `--tmpfs ${quote(folder)} `,
    ...entries.map(
      ({ path, linksTo }) => `${linksTo ? '--symlink' : '--ro-bind-try'} ${quote(linksTo ?? path)} ${quote(path)} `,
    ),
  ]);
  const seals = copies.map(({ folder }) => `--remount-ro ${quote(folder)} `);
  const [start, end] = [first + FIRST_MOUNT.length, last + AFTER_MOUNTS.length];
  const edited = [script.slice(0, start), ...mounts, script.slice(start, end), ...seals, script.slice(end)].join('');
  return first < 0 || last < 0 || Buffer.byteLength(edited) > SCRIPT_BYTES
    ? undefined
    : editScript(command, () => edited);
}

/** `entry` runs a program in a network that is already cut off, which the command then uses as its own. */
export const withinNetwork = (command: string[], entry: string[]): string[] => [
  ...entry,
  ...editScript(command, (script) => script.replace(OWN_NETWORK, ' ')),
];

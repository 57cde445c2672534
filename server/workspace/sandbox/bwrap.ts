import { anyHolds } from '../paths.ts';
import type { StandIn } from './stand-ins.ts';
import type { View } from './view.ts';

// Changes to the runtime's bubblewrap command, for which it has no setting. Should its wording change,
// they do nothing, and the command reaches no more for it.

const AFTER_MOUNTS = ' --dev /dev --unshare-pid ';
const OWN_NETWORK = ' --unshare-net ';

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

/** The runtime covers a folder with an empty one that takes writes, and shows no link in it again. */
export const withView = (command: string[], { covered, links }: View, home: string): string[] =>
  editScript(command, (script) => {
    const at = script.lastIndexOf(AFTER_MOUNTS) + AFTER_MOUNTS.length;
    const steps = [
      ...links.map(({ path, target }) => `--symlink ${quote(target)} ${quote(path)} `),
      ...(anyHolds(covered, home) ? [`--dir ${quote(home)} `] : []),
      ...covered.map((folder) => `--remount-ro ${quote(folder)} `),
    ];
    return at < AFTER_MOUNTS.length ? script : script.slice(0, at) + steps.join('') + script.slice(at);
  });

/** `entry` runs a program in a network that is already cut off, which the command then uses as its own. */
export const withinNetwork = (command: string[], entry: string[]): string[] => [
  ...entry,
  ...editScript(command, (script) => script.replace(OWN_NETWORK, ' ')),
];

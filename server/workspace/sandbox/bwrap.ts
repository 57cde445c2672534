import type { StandIn } from './stand-ins.ts';

// Two changes to the runtime's bubblewrap command, for which it has no setting. Should its wording change,
// they do nothing, and the command is confined the more.

const AFTER_MOUNTS = ' --dev /dev --unshare-pid ';
const OWN_NETWORK = ' --unshare-net ';

const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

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

/** `entry` runs a program in a network that is already cut off, which the command then uses as its own. */
export const withinNetwork = (command: string[], entry: string[]): string[] => [
  ...entry,
  ...editScript(command, (script) => script.replace(OWN_NETWORK, ' ')),
];

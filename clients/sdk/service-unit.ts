/** What a service manager needs to know to run the daemon. */
export interface UnitSpec {
  name: string;
  command: string[];
  env: Record<string, string>;
}

/** One word of a unit file, in which % would start a specifier. JSON's escapes are among systemd's. */
const systemdWord = (text: string): string => JSON.stringify(text).replaceAll('%', '%%');

/** systemd expands $ in a command's arguments, but not in its program. */
export const systemdCommand = (command: string[]): string =>
  `ExecStart=${command.map((word, index) => systemdWord(index > 0 ? word.replaceAll('$', '$$$$') : word)).join(' ')}`;

export const systemdUnit = ({ command, env }: UnitSpec): string => `# Written by \`spool daemon install\`.
[Unit]
Description=Spool, the background service for AI agent sessions and reviews

[Service]
Type=exec
${systemdCommand(command)}
${Object.entries(env)
  .map(([name, value]) => `Environment=${systemdWord(`${name}=${value}`)}`)
  .join('\n')}
Restart=on-failure
RestartSec=1
# The daemon gets the signal alone, and ends its commands itself.
KillMode=mixed

[Install]
WantedBy=default.target
`;

const xml = (text: string): string => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

export const launchdCommand = (command: string[]): string =>
  `<array>${command.map((word) => `<string>${xml(word)}</string>`).join('')}</array>`;

export const launchdUnit = ({ name, command, env }: UnitSpec): string => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>${name}</string>
  <key>ProgramArguments</key>${launchdCommand(command)}
  <key>EnvironmentVariables</key>
  <dict>
${Object.entries(env)
  .map(([variable, value]) => `    <key>${variable}</key><string>${xml(value)}</string>`)
  .join('\n')}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>1</integer>
</dict>
</plist>
`;

export interface Unit {
  name: string;
  description: string;
  user: string;
  command: string[];
  environment: Record<string, string>;
}

/** systemd expands `%` everywhere, and splits at spaces outside quotes. */
function word(text: string): string {
  const escaped = text.replaceAll('%', '%%');
  return /^[^\s"'\\;]+$/.test(escaped) ? escaped : JSON.stringify(escaped);
}

export function unitFile({ name }: Pick<Unit, 'name'>): string {
  return `/etc/systemd/system/${name}.service`;
}

/** A service that is started again for ever, so that the order in which machines come up does not matter. */
export function unitText({ description, user, command, environment }: Unit): string {
  return [
    '[Unit]',
    `Description=${description}`,
    'After=network.target',
    'StartLimitIntervalSec=0',
    '',
    '[Service]',
    `User=${user}`,
    ...Object.entries(environment).map(([name, value]) => `Environment=${word(`${name}=${value}`)}`),
    `ExecStart=${command.map((part) => word(part.split('$').join('$$'))).join(' ')}`,
    'Restart=always',
    'RestartSec=1',
    // How a JVM ends at SIGTERM.
    'SuccessExitStatus=143',
    '',
    '[Install]',
    'WantedBy=multi-user.target',
    '',
  ].join('\n');
}

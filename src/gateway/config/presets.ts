import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';

interface Preset {
  title: string;
  command: string;
  args: string[];
  /** The npm package that has the command. */
  npm: string;
}

export const PRESETS: ReadonlyMap<string, Preset> = new Map(
  Object.entries({
    opencode: { title: 'OpenCode', command: 'opencode', args: ['acp'], npm: 'opencode-ai' },
    claude: {
      title: 'Claude',
      command: 'claude-agent-acp',
      args: [],
      npm: '@agentclientprotocol/claude-agent-acp',
    },
    gemini: { title: 'Gemini', command: 'gemini', args: ['--acp'], npm: '@google/gemini-cli' },
    codex: {
      title: 'Codex',
      command: 'codex-acp',
      args: [],
      npm: '@agentclientprotocol/codex-acp',
    },
  }),
);

export function presetOf(command: string): Preset | undefined {
  return [...PRESETS.values()].find((preset) => preset.command === command);
}

/** The names of the presets whose command is on PATH. */
export function installedPresets(): string[] {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const endings = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  const found = (command: string): boolean =>
    folders.some((folder) => endings.some((ending) => isProgram(join(folder, command + ending))));
  return [...PRESETS].filter(([, { command }]) => found(command)).map(([name]) => name);
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

interface Preset {
  title: string;
  command: string;
  args: string[];
  /** The npm package that has the command. */
  npm?: string;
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
    kiro: { title: 'Kiro', command: 'kiro-cli', args: ['acp'] },
    cursor: { title: 'Cursor', command: 'cursor-agent', args: ['acp'] },
    copilot: { title: 'Copilot', command: 'copilot', args: ['--acp'], npm: '@github/copilot' },
    goose: { title: 'Goose', command: 'goose', args: ['acp'] },
  }),
);

export const presetNameOf = (command: string): string | undefined =>
  [...PRESETS].find(([, preset]) => preset.command === command)?.[0];

export const presetOf = (command: string): Preset | undefined =>
  PRESETS.get(presetNameOf(command) ?? '');

/** The names of the presets whose command is on PATH. */
export function installedPresets(): string[] {
  return [...PRESETS].filter(([, { command }]) => findProgram(command)).map(([name]) => name);
}

/** The file that a command would run: by its absolute path, or from PATH. */
export function findProgram(command: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const endings = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  return folders
    .flatMap((folder) => endings.map((ending) => resolve(folder, command + ending)))
    .find(isProgram);
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

// How to start each real agent so that it talks to the scripted model and to nothing else.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const installed = (...path) =>
  join(fileURLToPath(new URL('../node_modules', import.meta.url)), ...path);

const switchedOn = (...names) => Object.fromEntries(names.map((name) => [name, '1']));

export const AGENTS = {
  opencode: {
    npm: 'opencode-ai',
    // Installed without its scripts, the package's own command is a stub.
    command: [installed(`opencode-${process.platform}-${process.arch}`, 'bin/opencode'), 'acp'],
    env: (model) => ({
      ...switchedOn(
        'OPENCODE_DISABLE_AUTOUPDATE',
        'OPENCODE_DISABLE_MODELS_FETCH',
        'OPENCODE_DISABLE_DEFAULT_PLUGINS',
        'OPENCODE_DISABLE_LSP_DOWNLOAD',
        'OPENCODE_DISABLE_CLAUDE_CODE',
        'OPENCODE_DISABLE_EXTERNAL_SKILLS',
        'OPENCODE_PURE',
      ),
      // It installs a package when it starts. This makes that fail, which does no harm.
      npm_config_offline: 'true',
      npm_config_registry: `${model}/npm/`,
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        autoupdate: false,
        share: 'disabled',
        snapshot: false,
        enabled_providers: ['scripted'],
        model: 'scripted/m',
        small_model: 'scripted/m',
        permission: { '*': 'ask' },
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${model}/v1`, apiKey: 'dummy' },
            models: { m: { tool_call: true, limit: { context: 200_000, output: 8000 } } },
          },
        },
      }),
    }),
    files: () => ({}),
  },

  claude: {
    npm: '@agentclientprotocol/claude-agent-acp',
    node: 22,
    command: [process.execPath, installed('@agentclientprotocol/claude-agent-acp/dist/index.js')],
    env: (model) => ({
      ANTHROPIC_BASE_URL: model,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_MCP_REGISTRY_FETCH_AT_STARTUP: '0',
      ...switchedOn(
        'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC',
        'CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL',
        'DISABLE_TELEMETRY',
        'DISABLE_ERROR_REPORTING',
        'DISABLE_AUTOUPDATER',
        'DISABLE_GROWTHBOOK',
      ),
    }),
    files: () => ({
      '.claude/settings.json': JSON.stringify({ permissions: { defaultMode: 'default' } }),
    }),
  },

  gemini: {
    npm: '@google/gemini-cli',
    command: [process.execPath, installed('@google/gemini-cli/bundle/gemini.js'), '--acp'],
    env: (model) => ({
      GOOGLE_GEMINI_BASE_URL: model,
      GEMINI_API_KEY: 'dummy',
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      GEMINI_TELEMETRY_ENABLED: 'false',
      NO_BROWSER: '1',
    }),
    files: () => ({
      '.gemini/settings.json': JSON.stringify({
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        tools: { useRipgrep: false },
        model: { name: 'gemini-2.5-pro' },
        security: { auth: { selectedType: 'gemini-api-key' } },
      }),
    }),
  },

  codex: {
    npm: '@agentclientprotocol/codex-acp',
    command: [process.execPath, installed('@agentclientprotocol/codex-acp/dist/index.js')],
    env: () => ({ SCRIPTED_KEY: 'dummy', NO_BROWSER: '1', INITIAL_AGENT_MODE: 'read-only' }),
    files: (model) => ({
      '.codex/config.toml': `
        model = "scripted-model"
        model_provider = "scripted"
        check_for_update_on_startup = false
        web_search = "disabled"
        analytics = { enabled = false }
        feedback = { enabled = false }
        otel = { exporter = "none", metrics_exporter = "none" }

        [features]
        api_key_model_discovery = false
        apps = false
        plugins = false
        remote_plugin = false
        daemon_auto_start = false
        shell_snapshot = false

        [model_providers.scripted]
        name = "scripted"
        base_url = "${model}/v1"
        env_key = "SCRIPTED_KEY"
        wire_api = "responses"
      `,
    }),
  },
};

export const versionOf = (name) =>
  JSON.parse(readFileSync(installed(AGENTS[name].npm, 'package.json'), 'utf8')).version;

/** The agents that this run was asked for, each with its test's title and any reason to skip it. */
export const chosenAgents = () =>
  (process.env.AGENTS?.split(',') ?? Object.keys(AGENTS)).map((name) => {
    const { node = 0 } = AGENTS[name];
    const skip = Number.parseInt(process.versions.node) < node && `it needs Node ${node} or newer`;
    return { name, title: `${name} ${versionOf(name)}`, skip };
  });

/** An entry for a gateway's `agents`. It makes `home`, and the agent inherits no variable. */
export function agentConfig(name, model, home) {
  const { command, env, files } = AGENTS[name];
  mkdirSync(home, { recursive: true });
  for (const [file, text] of Object.entries(files(model.url))) {
    mkdirSync(dirname(join(home, file)), { recursive: true });
    writeFileSync(join(home, file), text);
  }
  const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
  const variables = Object.entries({ HOME: home, TMPDIR: home, PATH, ...env(model.url) });
  const args = ['-i', ...variables.map((pair) => pair.join('=')), ...command];
  return { command: 'env', args, cwd: home };
}

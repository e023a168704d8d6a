// `acp-elements demo`: a gateway with the scripted agent, three MCP Apps servers and the demo page.
import { createGateway, type GatewayConfig, type McpServerConfig } from 'acp-elements/gateway';
import { mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export type DemoOptions = Pick<GatewayConfig, 'port' | 'host' | 'token' | 'origins'>;

export interface Demo {
  /** The page's address, with the token. */
  link: string;
  /** Ends every process and forgets the conversations. Files that an agent wrote are kept. */
  close(): Promise<void>;
}

const beside = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

const scratch = (prefix: string): string => realpathSync(mkdtempSync(join(tmpdir(), prefix)));

const server = (path: string): McpServerConfig => ({
  command: process.execPath,
  args: [beside(path)],
});

function configFor(cwd: string, data: string): GatewayConfig {
  return {
    agents: {
      demo: {
        title: 'Demo agent (scripted)',
        command: process.execPath,
        args: [beside('agent.js')],
        env: { DEMO_AGENT_DATA: join(data, 'agent') },
      },
    },
    detectAgents: true,
    mcpServers: {
      board: server('board.js'),
      basic: server('basic/server.js'),
      budget: server('budget/server.js'),
    },
    static: beside('page'),
    cwd,
    dataDir: join(data, 'gateway'),
    logLevel: 'warn',
  };
}

/** Starts the demo and prints its link. Unless a port is given, a busy one is passed over. */
export async function runDemo(options: DemoOptions = {}): Promise<Demo> {
  const cwd = scratch('acp-demo-');
  const data = scratch('acp-demo-data-');
  const removeScratch = (): void => {
    rmSync(data, { recursive: true, force: true });
    if (readdirSync(cwd).length === 0) rmSync(cwd, { recursive: true });
  };

  async function start(port: number | undefined): Promise<Demo> {
    const gateway = createGateway({ ...configFor(cwd, data), ...options, port });
    let url: string;
    try {
      url = await gateway.listen();
    } catch (error) {
      await gateway.close();
      const busy = (error as { problem?: { code: string } }).problem?.code === 'port-in-use';
      if (busy && port === undefined) return start(0);
      throw error;
    }
    const link = `${url}/#token=${encodeURIComponent(gateway.token ?? '')}`;
    console.log(`
The acp-elements demo is ready. Open:

  ${link}

  Agents: ${gateway.agents.map(({ title }) => title).join(', ')}
  Folder: ${cwd}

Press Ctrl+C to stop.`);
    return { link, close: () => gateway.close().finally(removeScratch) };
  }

  return start(options.port).catch((error: unknown) => {
    removeScratch();
    throw error;
  });
}

import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { InitializeResponse, NewSessionResponse } from '@agentclientprotocol/sdk';
import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { toProblem } from '../../transport/problem.js';
import { VERSION } from '../../transport/version.js';
import { AgentPeer } from '../acp/agent-peer.js';
import { needsSignIn } from '../acp/turn-outcome.js';
import { toSettings, toUser } from '../config/settings.js';
import type { GatewaySettings } from '../config/settings.js';
import type { Agent, GatewayConfig } from '../config/types.js';
import { removeFolder, userFolder } from '../isolation/folders.js';
import { gatewayStopped, methodNotAllowed, unknownAgent } from '../problems.js';
import { Database } from '../store/postgres/database.js';
import { journalFailed } from '../store/problems.js';
import { createRelay } from '../relay/relay.js';

const SELF = { name: 'acp-elements', version: VERSION };
const APP_TYPE = 'text/html;profile=mcp-app';

/** Starts each agent and MCP server, and prints what works. Resolves with whether all does. */
export async function doctor(config: GatewayConfig): Promise<boolean> {
  // Without the sandbox at first, so that its failure is one line of the report.
  const settings = toSettings({ ...config, sandbox: config.sandbox && false, logLevel: 'silent' });
  const servers = Object.keys(settings.mcpServers);
  let healthy = true;
  const report = async (subject: string, check: () => Promise<string[]>): Promise<void> => {
    const [mark, lines] = await check().then(
      (found) => ['ok  ', found] as const,
      (error: unknown) => {
        const { message, remedy, detail } = toProblem(
          error,
          'server-failed',
          'Check its entry in the config.',
        );
        healthy = false;
        return ['FAIL', [message, remedy, ...(detail?.split('\n') ?? [])]] as const;
      },
    );
    console.log(`${mark}  ${subject}: ${lines.join('\n        ')}`);
  };

  await report('data folder', async () => checkDataFolder(settings.dataDir));
  const { database } = settings;
  if (database) await report('database', () => checkDatabase(database));
  if (config.sandbox) {
    await report('sandbox', async () => {
      const { isolation } = toSettings({ ...config, logLevel: 'silent' });
      settings.isolation = isolation;
      const endpoints = Object.keys(isolation?.settings.endpoints ?? {}).join(', ') || 'none';
      return ['bubblewrap works', `endpoints: ${endpoints}`, ...(isolation?.warnings ?? [])];
    });
    // An agent that the config wants in a sandbox is never started outside one.
    if (!settings.isolation) return false;
  }
  if (settings.agents.length === 0 && servers.length === 0) {
    await report('agents', () => Promise.reject(unknownAgent(undefined, [])));
  }
  for (const agent of settings.agents) {
    await report(`agent ${agent.name}`, () => checkAgent(agent, settings));
  }
  for (const name of servers) await report(`server ${name}`, () => checkServer(name, settings));
  return healthy;
}

function checkDataFolder(folder: string): string[] {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    rmSync(mkdtempSync(join(folder, 'doctor-')), { recursive: true });
  } catch (error) {
    throw journalFailed(error);
  }
  return [folder];
}

async function checkDatabase(url: string): Promise<string[]> {
  const database = new Database(url, 0);
  try {
    const gateways = await database.query('SELECT FROM acp_elements.live_gateways');
    return ['its schema is up to date', `running gateways: ${gateways.length}`];
  } finally {
    await database.close();
  }
}

async function checkAgent(agent: Agent, settings: GatewaySettings): Promise<string[]> {
  const user = toUser({ id: `doctor-${randomUUID()}` }, settings);
  const stdio: AgentPeer = new AgentPeer(
    { agent, user, settings, log: settings.log },
    {
      request: ({ method }) => Promise.reject(methodNotAllowed(method)),
      notification() {},
      congestion: () => undefined,
      broke: (reason) => stdio.peer.close(reason),
    },
  );
  try {
    const hello = { protocolVersion: 1, clientCapabilities: {}, clientInfo: SELF };
    const answer = await stdio.timed<InitializeResponse>('initialize', hello);
    const { agentInfo, agentCapabilities: can = {}, authMethods = [] } = answer;
    await stdio
      .timed<NewSessionResponse>('session/new', { cwd: settings.cwd, mcpServers: [] })
      .catch((error: unknown) => {
        if (!needsSignIn(error)) throw error;
        const ways = authMethods.map(({ name }) => name).join(', ') || 'its own command line';
        const problem = {
          message: 'It starts, but needs a sign-in.',
          remedy: `Sign in with: ${ways}.`,
        };
        throw Object.assign(new Error(problem.message), { problem });
      });
    const { acp, http } = Object(can.mcpCapabilities) as Record<string, boolean>;
    const reopens = can.loadSession || can.sessionCapabilities?.resume;
    return [
      `${agentInfo ? `${agentInfo.title ?? agentInfo.name} ${agentInfo.version}` : agent.title} opens sessions`,
      `reaches Apps through ${acp ? 'MCP-over-ACP' : http ? 'the HTTP tunnel' : 'the stdio shim'}`,
      `after a restart, its conversations ${reopens ? 'go on' : 'can only be read'}`,
    ];
  } finally {
    await stdio.end(gatewayStopped());
    await removeFolder(userFolder(settings, user.id));
  }
}

async function checkServer(
  name: string,
  { mcpServers, env, limits, log }: GatewaySettings,
): Promise<string[]> {
  const { maxMessageBytes, startMs: timeout } = limits;
  const relay = createRelay({ servers: mcpServers, cwd: process.cwd(), env, maxMessageBytes, log });
  const extensions = { 'io.modelcontextprotocol/ui': { mimeTypes: [APP_TYPE] } };
  const client = new Client(SELF, { capabilities: { extensions } });
  try {
    const [near, far] = InMemoryTransport.createLinkedPair();
    await relay.server(name).connect(far);
    await client.connect(near, { timeout });
    const { tools } = client.getServerCapabilities()?.tools
      ? await client.listTools()
      : { tools: [] };
    const apps = tools.filter(
      ({ _meta }) => Object(_meta?.ui).resourceUri ?? _meta?.['ui/resourceUri'],
    );
    const { name: title = name, version = '' } = client.getServerVersion() ?? {};
    return [`${title} ${version}`, `tools: ${tools.length}, with an App: ${apps.length}`];
  } finally {
    await client.close();
    await relay.close();
  }
}

import type { GatewayConfig } from '../config/types.js';
import type { Gateway } from '../gateway.js';
import { badUsage } from './arguments.js';

/** Starts the gateway, and prints how to reach it. A token that the user chose is not printed. */
export async function serve(gateway: Gateway, config: GatewayConfig): Promise<void> {
  const servers = Object.keys(config.mcpServers ?? {});
  if (gateway.agents.length === 0 && servers.length === 0) {
    throw badUsage(
      'No agent was named, and none was found on PATH. Try "acp-elements serve -- opencode acp", or "acp-elements demo".',
    );
  }
  const url = await gateway.listen();
  const made = config.token === undefined ? gateway.token : undefined;
  const origins = config.origins?.join(', ');
  // A page for guests is public, and the token is the operator's.
  const attribute = config.guests ? '' : ` token="${made ?? 'YOUR_TOKEN'}"`;
  const fragment = made && !(config.guests && config.static) ? `#token=${made}` : '';
  console.log(`acp-elements is ready: ${url}/${fragment}

  Agents:  ${gateway.agents.map(({ name }) => name).join(', ') || 'none'}
  Origins: ${origins || 'only its own (add your page with --origin URL)'}
  Token:   ${made ?? 'the one that you gave'}

Paste into your page:

  <script type="module" src="${url}/acp-elements/acp-elements.js"></script>
  <acp-session src="${url.replace('http', 'ws')}/acp"${attribute}></acp-session>
`);
}

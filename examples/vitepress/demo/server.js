import { McpServer } from '@modelcontextprotocol/server';
import html from './dice.html?raw';

const uri = 'ui://dice/app.html';
const mimeType = 'text/html;profile=mcp-app';

export function createDiceServer() {
  const server = new McpServer({ name: 'dice', version: '1.0.0' });
  server.registerResource('Dice', uri, { mimeType }, () => ({
    contents: [{ uri, mimeType, text: html }],
  }));
  server.registerTool(
    'roll',
    { title: 'Dice', description: 'Rolls three dice.', _meta: { ui: { resourceUri: uri } } },
    () => {
      const dice = [0, 0, 0].map(() => 1 + Math.floor(Math.random() * 6));
      return { content: [{ type: 'text', text: dice.join(', ') }], structuredContent: { dice } };
    },
  );
  return server;
}

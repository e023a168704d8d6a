// An MCP Apps server on stdio, with one tool whose App is a diagram that the user can edit.
import {
  registerAppResource,
  registerAppTool,
  RESOURCE_MIME_TYPE,
} from '@modelcontextprotocol/ext-apps/server';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import styles from './app/board.css?inline';
import script from './app/main.ts?inline';
import { diagramSchema, faultOf } from './diagram.js';

const URI = 'ui://board/board.html';
const HTML = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Diagram board</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><style>${styles}</style>
<body><script>${script.replaceAll('</script', '<\\/script')}</script>`;

function createServer(): McpServer {
  const server = new McpServer({ name: 'board', title: 'Diagram board', version: '1.0.0' });

  registerAppTool(
    server,
    'draw_diagram',
    {
      title: 'Diagram board',
      description:
        'Draws a data-flow diagram on a board where the user can move, rename, add and connect ' +
        'nodes. Use it to agree on a design before writing code. The layout is automatic. After ' +
        'drawing, end your turn: the user’s next message carries the diagram as they edited it.',
      inputSchema: diagramSchema,
      annotations: { readOnlyHint: true },
      _meta: {
        ui: { resourceUri: URI, entrypoints: [{ type: 'thread' }] },
      },
    },
    (diagram) => {
      const fault = faultOf(diagram);
      if (fault) return { isError: true, content: [{ type: 'text', text: fault }] };
      const { title, nodes, edges } = diagram;
      const text = `The board shows "${title}", with ${nodes.length} nodes and ${edges.length} connections.`;
      return { content: [{ type: 'text', text }], structuredContent: diagram };
    },
  );

  registerAppResource(server, 'Diagram board', URI, {}, () => ({
    contents: [
      {
        uri: URI,
        mimeType: RESOURCE_MIME_TYPE,
        text: HTML,
        _meta: { ui: { prefersBorder: true } },
      },
    ],
  }));
  return server;
}

serveStdio(createServer);

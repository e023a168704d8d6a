// The basic example server of MCP Apps, on stdio. Its own entry would bring an HTTP server along.
import { createServer } from '@modelcontextprotocol/server-basic-vanillajs';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

await createServer().connect(new StdioServerTransport());

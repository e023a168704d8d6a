import { StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { asJson, type Json } from '../protocol.js';
import type { HttpServer } from '../types.js';

const FAREWELL_MS = 1000;

/** Ends its session as it closes, so that the server need not keep it. */
class HttpTransport extends StreamableHTTPClientTransport {
  override async close(): Promise<void> {
    const timer = setTimeout(() => void super.close(), FAREWELL_MS);
    await this.terminateSession().catch(() => undefined);
    clearTimeout(timer);
    await super.close();
  }
}

export function httpTransport({ url, headers }: HttpServer): Transport {
  return new HttpTransport(new URL(url), { requestInit: { headers } });
}

/** The arguments that a tool's schema marks with `x-mcp-header`, as the headers that must repeat them. */
export function paramHeaders(schema: unknown, input: unknown): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [key, property] of Object.entries(asJson(asJson(schema).properties))) {
    const name = (property as Json | null)?.['x-mcp-header'];
    const value = asJson(input)[key];
    if (value == null) continue;
    if (typeof value === 'object') Object.assign(headers, paramHeaders(property, value));
    else if (typeof name === 'string') headers[`Mcp-Param-${name}`] = headerValue(String(value));
  }
  return headers;
}

function headerValue(text: string): string {
  if (/^[!-~]([\t -~]*[!-~])?$/.test(text) && !text.startsWith('=?base64?')) return text;
  const bytes = Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte));
  return `=?base64?${btoa(bytes.join(''))}?=`;
}

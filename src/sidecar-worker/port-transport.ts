import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';

/**
 * MCP over a MessagePort, between the engine and a server in the page. Messages cross as JSON
 * text, so a result may hold whatever it could on any other transport.
 */
export class PortTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: () => void;
  #port: MessagePort | undefined;

  constructor(port: MessagePort) {
    this.#port = port;
  }

  async start(): Promise<void> {
    if (!this.#port) return;
    this.#port.onmessage = ({ data }: MessageEvent<string | null>) =>
      data === null ? this.close() : this.onmessage?.(JSON.parse(data) as JSONRPCMessage);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#port?.postMessage(JSON.stringify(message));
  }

  async close(): Promise<void> {
    const port = this.#port;
    if (!port) return;
    this.#port = undefined;
    // Browsers do not tell a port that its other end has closed.
    port.postMessage(null);
    port.close();
    this.onclose?.();
  }
}

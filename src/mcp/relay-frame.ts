import type { Message } from '../transport/json-rpc.js';

/**
 * One text message of the relay socket, which carries an MCP connection on each channel. A frame
 * with no channel is a heartbeat, which the gateway echoes.
 */
export interface RelayFrame {
  /** Chosen by the page, and never used twice. */
  channel?: number;
  /** Starts the channel, to the server of this name. */
  open?: string;
  message?: Message;
  /** Ends the channel, from either side. */
  close?: true;
  /** In a heartbeat: the page joins long frames that come in parts. */
  parts?: true;
}

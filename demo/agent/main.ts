// The scripted demo agent: a real ACP agent on stdio, with no model behind it.
//   DEMO_AGENT_FAST=1    removes its pauses.
//   DEMO_AGENT_DATA=DIR  keeps conversations there, so that another process can load them.
import { ndJsonStream } from '@agentclientprotocol/sdk';
import { Readable, Writable } from 'node:stream';
import { createAgent } from './agent.js';

const { DEMO_AGENT_FAST, DEMO_AGENT_DATA } = process.env;
const input = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
const stream = ndJsonStream(Writable.toWeb(process.stdout) as WritableStream<Uint8Array>, input);

await createAgent({ fast: Boolean(DEMO_AGENT_FAST), data: DEMO_AGENT_DATA }).connect(stream).closed;
process.exit();

export type { Params } from '../../transport/json-rpc.js';
export type { Incoming } from '../../transport/peer.js';

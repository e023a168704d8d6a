import './jitless.js';
import './blob-location.js';
import { serveEngine } from './engine.js';

const { port1, port2 } = new MessageChannel();
void serveEngine(port1).then(() => self.close());
self.postMessage('ready', { transfer: [port2] });

#!/usr/bin/env node
import { main } from '../gateway/cli/main.js';
import type { Programs } from '../gateway/cli/main.js';
import { createGateway } from './gateway.js';

// Not a literal, so that no bundler follows it: the demo is built apart, into dist/demo.
const DEMO = ['..', 'demo', 'main.js'].join('/');

void main(process.argv.slice(2), {
  createGateway,
  async runDemo(config) {
    const demo = (await import(new URL(DEMO, import.meta.url).href)) as Pick<Programs, 'runDemo'>;
    return demo.runDemo(config);
  },
});

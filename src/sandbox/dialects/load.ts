import { scriptWithSetup } from '../setup.js';
import type { AdapterSetup } from './types.js';

const ADAPTERS = {
  openai: () => import('./openai.ts?inline'),
  'mcp-ui': () => import('./mcp-ui.ts?inline'),
};

/** Gives a function that makes an MCP App of HTML in that dialect, by putting the adapter in front. */
export async function loadAdapter(
  dialect: keyof typeof ADAPTERS,
): Promise<(html: string, setup: AdapterSetup) => string> {
  const { default: adapter } = await ADAPTERS[dialect]();
  return (html, setup) => scriptWithSetup(adapter, setup) + html;
}

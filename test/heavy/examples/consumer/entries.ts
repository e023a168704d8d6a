import 'acp-elements';
import { defineElements } from 'acp-elements/elements';
import { createGateway } from 'acp-elements/gateway';
import { createAppHost, createClient, type StopReason } from 'acp-elements/session';
import { createMockAgent } from 'acp-elements/testing';
import type { SvelteHTMLElements } from 'svelte/elements';
import type { GlobalComponents } from 'vue';

defineElements({ 'mcp-app-view': 'my-app-view' });
export const url: string = await createGateway({ port: 0 }).listen();

const client = createClient({ agent: createMockAgent((turn) => turn.say(turn.text)) });
createAppHost({ client, servers: { maps: 'https://example.com/mcp' } });
// @ts-expect-error An internal member is not published.
void client.provide;

const element = document.createElement('acp-session');
element.client = client;
element.addEventListener('acp-error', ({ detail }) => detail.remedy.trim());
export const reason: StopReason = await element.prompt('Hello');
// @ts-expect-error The status is read-only.
element.status = 'ready';

// @ts-expect-error Svelte knows the attribute's values.
export const svelte: SvelteHTMLElements['acp-session'] = { persist: 'always' };
// @ts-expect-error Vue knows them too.
export const vue: InstanceType<GlobalComponents['acp-session']>['$props'] = { persist: 'always' };
// @ts-expect-error Svelte knows the smaller elements.
export const plan: SvelteHTMLElements['acp-plan'] = { for: 1 };
// @ts-expect-error And so does Vue.
export const options: InstanceType<GlobalComponents['acp-options']>['$props'] = { for: 1 };

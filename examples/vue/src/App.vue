<script setup lang="ts">
import type { PageTool } from 'acp-elements/session';
import { ref } from 'vue';
import { renderers } from './renderers';

const token = new URLSearchParams(location.hash.slice(1)).get('token') ?? undefined;
const accent = ref('indigo');
const status = ref('idle');
const turns = ref(0);

const tools: PageTool[] = [
  {
    name: 'set_accent',
    description: 'Sets the accent colour of this page.',
    inputSchema: {
      type: 'object',
      properties: { color: { enum: ['indigo', 'teal', 'rose', 'amber'] } },
      required: ['color'],
    },
    execute({ color }) {
      accent.value = color;
      return `The page is now ${color}.`;
    },
  },
];
</script>

<template>
  <main :data-accent="accent">
    <section>
      <h1>acp-elements in Vue</h1>
      <p>The agent can show an MCP App here, and recolour this page with a function of ours.</p>
      <dl>
        <dt>Status</dt>
        <dd id="status">{{ status }}</dd>
        <dt>Turns</dt>
        <dd id="turns">{{ turns }}</dd>
        <dt>Accent</dt>
        <dd id="accent">{{ accent }}</dd>
      </dl>
      <acp-history for="chat" />
    </section>
    <acp-session
      id="chat"
      src="ws://localhost:8787/acp"
      :token="token"
      :tools="tools"
      :renderers="renderers"
      @acp-status="status = $event.detail.status"
      @acp-turn-end="turns++"
    >
      <button slot="starters">What time is it?</button>
      <button slot="starters">Make the page teal</button>
      <button slot="starters">What is the weather in Lisbon?</button>
    </acp-session>
  </main>
</template>

<script setup>
import { onMounted, onUnmounted, ref, shallowRef, useTemplateRef } from 'vue';

const chat = useTemplateRef('chat');
const demo = shallowRef();
const accent = ref('indigo');
const turns = ref(0);

const tools = [
  {
    name: 'set_accent',
    description: 'Sets the accent colour of this page.',
    inputSchema: { type: 'object', properties: { color: { enum: ['indigo', 'teal'] } } },
    execute({ color }) {
      accent.value = color;
      return `The page is now ${color}.`;
    },
  },
];

// Loaded here, so that the server does not run the demo and other pages do not pay for it.
onMounted(async () => (demo.value = (await import('./agent.js')).createDemo()));
onUnmounted(() => demo.value?.client.close());

async function save() {
  const file = new Blob([JSON.stringify(await chat.value.record())]);
  const link = Object.assign(document.createElement('a'), { download: 'tour.json' });
  link.href = URL.createObjectURL(file);
  link.click();
  URL.revokeObjectURL(link.href);
}
</script>

<template>
  <acp-session
    ref="chat"
    :class="accent"
    :client.prop="demo?.client"
    :servers.prop="demo?.servers"
    :tools.prop="tools"
    @acp-turn-end="turns++"
  >
    <button slot="starters">Roll the dice</button>
    <button slot="starters">Make the page teal</button>
  </acp-session>
  <p>
    Turns: <b id="turns">{{ turns }}</b> · Accent: <b id="accent">{{ accent }}</b> ·
    <a href="#" @click.prevent="save">Save as a recording</a>
  </p>
</template>

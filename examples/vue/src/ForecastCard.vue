<script setup lang="ts">
import type { ToolCall } from 'acp-elements/session';
import { computed, ref } from 'vue';

const { call } = defineProps<{ call: ToolCall }>();
const city = computed(() => (call.input as { city?: string } | undefined)?.city);
const days = computed(
  () => (call.output as { days?: { day: string; celsius: number }[] } | undefined)?.days,
);
const fahrenheit = ref(false);
const degrees = (celsius: number) => Math.round(fahrenheit.value ? celsius * 1.8 + 32 : celsius);
</script>

<template>
  <article class="forecast">
    <header>
      <b>{{ city }}</b>
      <label><input v-model="fahrenheit" type="checkbox" /> Fahrenheit</label>
    </header>
    <ol v-if="days">
      <li v-for="{ day, celsius } in days" :key="day">
        {{ day }} <b>{{ degrees(celsius) }}°</b>
      </li>
    </ol>
    <p v-else>Looking it up…</p>
  </article>
</template>

<style scoped>
.forecast {
  padding: 12px 16px;
  border: 1px solid var(--acp-accent);
  border-radius: 10px;
}
header,
ol {
  display: flex;
  justify-content: space-between;
}
ol {
  margin: 8px 0 0;
  padding: 0;
}
li {
  display: grid;
  justify-items: center;
}
li b {
  color: var(--acp-accent);
  font-size: 1.3rem;
}
</style>

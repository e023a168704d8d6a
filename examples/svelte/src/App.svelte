<script lang="ts">
  import type { PageTool } from 'acp-elements/session';

  const token = new URLSearchParams(location.hash.slice(1)).get('token') ?? undefined;
  let accent = $state('indigo');
  let status = $state('idle');
  let turns = $state(0);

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
        accent = color;
        return `The page is now ${color}.`;
      },
    },
  ];
</script>

<main data-accent={accent}>
  <section>
    <h1>acp-elements in Svelte</h1>
    <p>The agent can show an MCP App here, and recolour this page with a function of ours.</p>
    <dl>
      <dt>Status</dt>
      <dd id="status">{status}</dd>
      <dt>Turns</dt>
      <dd id="turns">{turns}</dd>
      <dt>Accent</dt>
      <dd id="accent">{accent}</dd>
    </dl>
    <acp-history for="chat"></acp-history>
  </section>
  <acp-session
    id="chat"
    src="ws://localhost:8787/acp"
    {token}
    {tools}
    onacp-status={(event) => (status = event.detail.status)}
    onacp-turn-end={() => turns++}
  >
    <button slot="starters">What time is it?</button>
    <button slot="starters">Make the page teal</button>
  </acp-session>
</main>

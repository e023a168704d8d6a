import { Component, CUSTOM_ELEMENTS_SCHEMA, signal } from '@angular/core';
import type { PageTool } from 'acp-elements/session';

@Component({
  selector: 'app-root',
  schemas: [CUSTOM_ELEMENTS_SCHEMA],
  template: `
    <main [attr.data-accent]="accent()">
      <section>
        <h1>acp-elements in Angular</h1>
        <p>The agent can show an MCP App here, and recolour this page with a function of ours.</p>
        <dl>
          <dt>Status</dt>
          <dd id="status">{{ status() }}</dd>
          <dt>Turns</dt>
          <dd id="turns">{{ turns() }}</dd>
          <dt>Accent</dt>
          <dd id="accent">{{ accent() }}</dd>
        </dl>
        <acp-history for="chat" />
      </section>
      <acp-session
        id="chat"
        src="ws://localhost:8787/acp"
        [token]="token"
        [tools]="tools"
        (acp-status)="status.set($event.detail.status)"
        (acp-turn-end)="turns.set(turns() + 1)"
      >
        <button slot="starters">What time is it?</button>
        <button slot="starters">Make the page teal</button>
      </acp-session>
    </main>
  `,
})
export class App {
  readonly token = new URLSearchParams(location.hash.slice(1)).get('token') ?? undefined;
  readonly accent = signal('indigo');
  readonly status = signal('idle');
  readonly turns = signal(0);

  readonly tools: PageTool[] = [
    {
      name: 'set_accent',
      description: 'Sets the accent colour of this page.',
      inputSchema: {
        type: 'object',
        properties: { color: { enum: ['indigo', 'teal', 'rose', 'amber'] } },
        required: ['color'],
      },
      execute: ({ color }) => {
        this.accent.set(color);
        return `The page is now ${color}.`;
      },
    },
  ];
}

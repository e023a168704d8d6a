import type { Tool } from '@modelcontextprotocol/client';
import { html, nothing } from 'lit';
import { resourceUriOf } from '../../../mcp/app-metadata.js';
import type { Chat } from './chat.js';

const GRID =
  'M2.5 2.5h4.2v4.2H2.5zM9.3 2.5h4.2v4.2H9.3zM2.5 9.3h4.2v4.2H2.5zM11.4 9.2v4.4M9.2 11.4h4.4';

/** The SDK reads entrypoints too, but would bring the whole App bridge to the main thread. */
function opensItself(tool: Tool): boolean {
  const entrypoints = (tool._meta?.ui as { entrypoints?: unknown } | undefined)?.entrypoints;
  const known = (entry: { type?: unknown } | null): boolean =>
    entry?.type === 'global' || entry?.type === 'thread';
  return resourceUriOf(tool) !== undefined && Array.isArray(entrypoints) && entrypoints.some(known);
}

/** The Apps that the user may open without asking the agent. */
export function renderEntrypoints(chat: Chat): unknown {
  const { apps, menus, connection } = chat;
  const found = apps
    .getSnapshot()
    .servers.filter(({ status }) => status === 'ready')
    .flatMap(({ name, tools }) =>
      tools.filter(opensItself).map((tool) => ({ server: name, tool })),
    );
  if (found.length === 0 || !connection.session) return nothing;
  const launch = (server: string, tool: string): void => {
    menus.close();
    chat.stage.scrollToEnd();
    void chat.problems.attempt(() => apps.launch({ server, tool }, connection.session));
  };
  return menus.render('apps', { label: chat.t('composer.apps'), path: GRID }, () =>
    found.map(
      ({ server, tool }) =>
        html`<button class="s-item s-stacked" @click=${() => launch(server, tool.name)}>
          <span class="s-line">${tool.title ?? tool.annotations?.title ?? tool.name}</span>
          <span class="s-line s-muted"
            >${[server, tool.description].filter(Boolean).join(' · ')}</span
          >
        </button>`,
    ),
  );
}

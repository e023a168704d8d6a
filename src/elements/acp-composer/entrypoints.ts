import type { Tool } from '@modelcontextprotocol/client';
import { html, nothing } from 'lit';
import { resourceUriOf } from '../../mcp/app-metadata.js';
import { closeMenu, renderMenu } from '../shared/menu.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';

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
export function renderEntrypoints(view: RenderContext): unknown {
  const { session, servers = [] } = view.state;
  const found = servers
    .filter(({ status }) => status === 'ready')
    .flatMap(({ name, tools }) =>
      tools.filter(opensItself).map((tool) => ({ server: name, tool })),
    );
  if (found.length === 0 || !session) return nothing;
  const launch = (server: string, tool: string): void => {
    closeMenu(view);
    view.find('[part=apps-button]')?.focus();
    view.conversation.launch(server, tool);
  };
  const menu = { name: 'apps', label: wordsOf(view)('composer.apps'), icon: GRID };
  return renderMenu(view, menu, () =>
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

// Drives the <acp-session> of a Playwright page as a user would.
import { once } from 'node:events';
import { createServer } from 'node:http';

export function chatOf(page) {
  const session = page.locator('acp-session');
  const part = (name) => session.locator(`[part~="${name}"]`);
  const views = session.locator('mcp-app-view');
  const chat = {
    page,
    session,
    part,
    views,
    input: part('input'),
    status: (status) => page.locator(`acp-session[status="${status}"]`).waitFor(),
    /** Waits for a text in the transcript. */
    shows: (text) => part('transcript').filter({ hasText: text }).waitFor(),
    /** The text of each finished or streaming message of one role, from the element's own state. */
    messages: (role) =>
      session.evaluate(
        (element, wanted) =>
          element.session
            .getSnapshot()
            .timeline.filter((entry) => entry.role === wanted)
            .map(({ content }) => content.map((block) => block.text ?? '').join('')),
        role,
      ),
    async send(text) {
      await chat.input.fill(text);
      await chat.input.press('Enter');
    },
    option: (kind) =>
      part('permission-option')
        .and(page.locator(`[data-kind="${kind}"]`))
        .first(),
    /** The document of an App, by default the last. It starts only once it is near the viewport. */
    async app(index = -1) {
      await views.nth(index).scrollIntoViewIfNeeded();
      return views.nth(index).locator('iframe').contentFrame().locator('iframe').contentFrame();
    },
  };
  return chat;
}

const escape = (text) => text.replace(/[&"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A site of its own origin, whose pages are the two-line embed of a gateway. */
export async function startEmbedSite() {
  const pages = [];
  const server = createServer((request, response) => {
    response.setHeader('Content-Type', 'text/html; charset=utf-8');
    response.end(pages[request.url.slice(1)]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    /** The address of a new page, whose element has these attributes beside `src` and `token`. */
    pageFor({ url, acpUrl, token }, attributes = {}) {
      const all = Object.entries({ src: acpUrl, token, style: 'height: 95vh', ...attributes });
      pages.push(`<!doctype html><title>Embed</title>
        <script type="module" src="${url}/acp-elements/acp-elements.js"></script>
        <acp-session ${all.map(([name, value]) => `${name}="${escape(value)}"`).join(' ')}></acp-session>`);
      return `${origin}/${pages.length - 1}`;
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

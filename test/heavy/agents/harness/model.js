// A scripted model on loopback, which speaks the API of each of the four agents.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { DIALECTS } from './dialects.js';

/** Agents prefix a tool's name and replace its punctuation. */
const plain = (name = '') => name.replace(/[^a-z0-9]/gi, '_');

export async function startModel() {
  const scripts = new Map();
  const requests = [];
  let ids = 0;

  async function replyTo({ tools, history }) {
    // Requests with no tools ask for a title; Claude also asks what the user may type next.
    const aside = tools.length === 0 || history.at(-1)?.text.includes('[SUGGESTION MODE');
    if (aside) return { text: 'A scripted conversation' };

    const cueIn = ({ from, text }) => {
      const held = from === 'user' ? [...scripts.keys()].filter((cue) => text.includes(cue)) : [];
      return held.at(-1);
    };
    const start = history.findLastIndex(cueIn);
    if (start < 0) return { text: 'The model has no script for that.' };
    const script = scripts.get(cueIn(history[start]));
    const { calls: first = [], next = [], say = 'Done.' } = script;
    await script.after;
    const results = history.slice(start).flatMap(({ from, text }) => (from === 'tool' ? text : []));
    const calls = results.length < first.length ? first : next;
    if (results.length >= first.length + next.length) {
      return { text: typeof say === 'function' ? await say(results) : say };
    }
    const offered = (tool) =>
      tools.find(({ name }) => name === tool) ??
      tools.find(({ name }) => plain(name).endsWith(plain(tool)));
    const missing = calls.find(({ tool }) => !offered(tool));
    if (missing) return { text: `The model was not offered ${missing.tool}.` };
    return {
      calls: calls.map(({ tool, input = {} }) => ({
        ...offered(tool),
        id: `call_${++ids}`,
        input,
      })),
    };
  }

  const server = createServer(async (request, response) => {
    const body = await readText(request).catch(() => '');
    const [path] = request.url.split('?');
    const dialect = DIALECTS.find((one) => one.path.test(path));
    requests.push({ path, headers: request.headers, body });
    if (!dialect || !body) return response.writeHead(404).end();
    const reply = await replyTo(dialect.read(JSON.parse(body)));
    response.writeHead(200, { 'Content-Type': 'text/event-stream' });
    for (const event of dialect.write({ id: `reply_${++ids}`, calls: [], ...reply })) {
      response.write(
        `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`,
      );
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Every request so far, as `{ path, headers, body }` with the body as text. */
    requests,
    /**
     * Scripts the turn whose prompt holds `cue`. The model makes all `calls` (`{ tool, input }`) at
     * once, then answers with `say`: a text, or a function of the results' texts, which may be async.
     * It starts once the promise `after` has resolved, and makes the calls of `next` in a second round.
     */
    on: (cue, script) => void scripts.set(cue, script),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

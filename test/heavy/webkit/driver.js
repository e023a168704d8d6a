// WebKitGTK over W3C WebDriver, with the part of Puppeteer's API that the shared suites use.
// Playwright drives only its own patched WebKit, and Puppeteer none.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listen } from '../../fixtures/view/harness.js';
import { until } from '../../support/until.js';

const KEYS = { Tab: '\uE004', Enter: '\uE006' };
const SIZE = { width: 1280, height: 900 };

async function startDriver() {
  const home = mkdtempSync(join(tmpdir(), 'acp-webkit-'));
  const screen = ['-screen', '0', `${SIZE.width}x${SIZE.height}x24`];
  const xvfb = spawn('Xvfb', ['-displayfd', '3', ...screen, '-nolisten', 'tcp'], {
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
  });
  const [display] = await once(xvfb.stdio[3], 'data');
  const { origin, close } = await listen();
  close();
  const driver = spawn('WebKitWebDriver', [`--port=${new URL(origin).port}`], {
    env: { PATH: process.env.PATH, HOME: home, DISPLAY: `:${String(display).trim()}` },
    stdio: 'ignore',
  });
  const kill = () => [driver, xvfb].forEach((child) => child.kill());
  process.once('exit', kill);
  await until(() => fetch(`${origin}/status`).catch(() => false), 'WebKitWebDriver to listen');
  return {
    async send(method, path, body) {
      const response = await fetch(origin + path, { method, body: JSON.stringify(body) });
      const { value } = await response.json();
      if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`);
      return value;
    },
    async stop() {
      kill();
      await once(xvfb, 'close');
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** `send` runs a command in this page's window. */
function pageOf(send) {
  const act = (type, actions) =>
    send('POST', '/actions', { actions: [{ type, id: type, actions }] });
  const keys =
    (...types) =>
    (key) =>
      act(
        'key',
        types.map((type) => ({ type, value: KEYS[key] ?? key })),
      );
  const press = keys('keyDown', 'keyUp');
  return {
    goto: (url) => send('POST', '/url', { url }),
    reload: () => send('POST', '/refresh', {}),
    bringToFront: () => send('GET', '/window'),
    close: () => send('DELETE', '/window'),
    screenshot: async () => Buffer.from(await send('GET', '/screenshot'), 'base64'),
    /** Takes an expression, or a function and its argument. */
    async evaluate(code, argument) {
      const expression = typeof code === 'string' ? code : `(${code})(${JSON.stringify(argument)})`;
      const script = `(async () => JSON.stringify({ value: await (${expression}) }))()
        .catch((error) => JSON.stringify({ error: String(error) })).then(arguments[0])`;
      const { value, error } = JSON.parse(
        await send('POST', '/execute/async', { script, args: [] }),
      );
      if (error) throw new Error(error);
      return value;
    },
    /** Sends the commands of `run` to the App in the relay frame that `expression` gives. */
    async inApp(expression, run) {
      const id = await send('POST', '/execute/sync', { script: `return ${expression}`, args: [] });
      try {
        await send('POST', '/frame', { id });
        await send('POST', '/frame', { id: 0 });
        return await run();
      } finally {
        await send('POST', '/frame', { id: null });
      }
    },
    mouse: {
      click: (x, y) =>
        act('pointer', [
          { type: 'pointerMove', x: Math.round(x), y: Math.round(y) },
          { type: 'pointerDown', button: 0 },
          { type: 'pointerUp', button: 0 },
        ]),
    },
    keyboard: {
      down: keys('keyDown'),
      up: keys('keyUp'),
      press,
      async type(text) {
        for (const character of text) await press(character);
      },
    },
  };
}

export async function launchWebKit() {
  const driver = await startDriver();
  const { sessionId } = await driver.send('POST', '/session', {
    capabilities: { alwaysMatch: { timeouts: { script: 90_000 } } },
  });
  const send = (method, path, body) => driver.send(method, `/session/${sessionId}${path}`, body);
  let current = await send('GET', '/window');
  let isFirst = true;
  return {
    async newPage() {
      const handle = isFirst
        ? current
        : (await send('POST', '/window/new', { type: 'window' })).handle;
      isFirst = false;
      const inWindow = async (...command) => {
        if (current !== handle) await send('POST', '/window', { handle: (current = handle) });
        return send(...command);
      };
      await inWindow('POST', '/window/rect', SIZE);
      return pageOf(inWindow);
    },
    close: () => send('DELETE', '').finally(driver.stop),
  };
}

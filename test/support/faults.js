// Runs conversations through the built gateway while seeded faults strike, and checks that nothing
// is lost or doubled. A page is the headless client with its App host and sidecar.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { WebSocket } from 'ws';
import { createAppHost } from '../../src/apps/host.ts';
import { createClient } from '../../src/session/client.ts';
import { startAppServer } from '../fixtures/gateway/app-server.js';
import { script, scriptedAgent, serve, tempFolder } from '../fixtures/gateway/harness.js';

const FAULTS_EACH = 40;
const CHUNKS = 3;
const POLL_MS = 20;
/** How long a conversation may take to go on after its last fault. */
const PATIENCE_MS = 90_000;

const fault = fc.record({
  // `move` goes on in another browser, and so on a connection of its own.
  kind: fc.noBias(fc.constantFrom(...Array(14).fill('cut'), ...Array(5).fill('reload'), 'move')),
  /** Strikes inside the next tool call, and not at a count of messages. */
  inCall: fc.noBias(fc.constantFrom(true, false, false)),
  after: fc.noBias(fc.integer({ min: 1, max: 40 })),
  /** Whether the message at which it strikes still passes. */
  delivered: fc.boolean(),
});

/** A gateway in a process of its own, which comes back on its port after a kill. */
async function startKillable(t, config) {
  const file = join(tempFolder(), 'gateway.json');
  writeFileSync(file, JSON.stringify({ ...config, cwd: tempFolder(), dataDir: tempFolder() }));
  let run = await serve(['--config', file]);
  const gateway = { url: run.acpUrl, kills: 0, restarted: Promise.resolve() };
  gateway.kill = () =>
    (gateway.restarted = gateway.restarted.then(async () => {
      gateway.kills++;
      run.child.kill('SIGKILL');
      await run.exited;
      run = await serve(['--config', file, '--port', new URL(run.url).port]);
    }));
  t.after(async () => {
    await gateway.restarted;
    run.child.kill();
    await run.exited;
  });
  return gateway;
}

/** One page load. `passing(socket)` is called for each message, and returns whether it passes. */
function openPage(url, connectionId, passing = () => true) {
  const page = { sockets: new Set(), isGone: false, lastMessages: [] };
  class Socket extends WebSocket {
    constructor(...args) {
      if (page.isGone) throw new Error('The page has gone.');
      super(...args);
      page.sockets.add(this.once('close', () => page.sockets.delete(this)));
    }

    cut() {
      this.isCut = true;
      setImmediate(() => this.terminate());
    }

    send(data) {
      if (!this.isCut && passing(this)) super.send(data);
    }

    emit(name, ...rest) {
      return name !== 'message' || (!this.isCut && passing(this))
        ? super.emit(name, ...rest)
        : true;
    }
  }
  const options = { url, token: 'faults', connectionId, WebSocket: Socket, policy: 'allow' };
  page.client = createClient(options);
  page.client.on('wire', ({ direction, message: { id, method } }) => {
    page.lastMessages = [...page.lastMessages.slice(-5), [direction, id, method].join(' ')];
  });
  page.apps = createAppHost({ client: page.client, WebSocket: Socket });
  page.close = () => {
    page.isGone = true;
    for (const socket of page.sockets) socket.cut();
    setImmediate(() => (page.client.close(), page.apps.close()));
  };
  return page;
}

const numbers = (label) => Array.from({ length: CHUNKS }, (_, i) => `${label}${i} `).join('');

/** A turn with two App calls and a permission, and all that its agent says. */
function turnOf(id) {
  const labels = [`${id}a`, `${id}b`];
  const text = script(
    ['count', 'x', CHUNKS],
    ['use', 'notes', 'note', { label: labels[0] }],
    ['ask', `${id}ask`],
    ['use', 'notes', 'note', { label: labels[1] }],
    ['count', 'y', CHUNKS, { pauseMs: 1 }],
  );
  const reply = `${numbers('x')}saw ${labels[0]} yes saw ${labels[1]} ${numbers('y')}`;
  return { id, labels, reply, content: [{ type: 'text', text }] };
}

function turnsIn({ timeline }) {
  const turns = [];
  for (const entry of timeline) {
    const text = entry.content?.map((block) => block.text).join('');
    if (entry.role === 'user') turns.push({ prompt: text, reply: '' });
    else if (entry.role === 'agent') turns.at(-1).reply += text;
    else if (entry.type === 'turn-end') turns.at(-1).end = entry.problem?.code ?? entry.stopReason;
  }
  return turns;
}

/** One user's conversation, through however many pages the faults make of it. */
class Run {
  turns = [];
  struck = [];
  #plan = [];
  #passed = 0;
  /** For each App's label: its last edit, and the last that the gateway has confirmed. */
  #edits = new Map();
  #page;
  #sessionId;

  constructor(name, gateway, server) {
    Object.assign(this, { name, gateway, server });
  }

  async converse(plan) {
    this.#load();
    await this.#round([
      { id: 'first', labels: [], reply: '', content: [{ type: 'text', text: '[]' }] },
    ]);
    this.#plan = [...plan];
    while (this.#plan.length > 0) {
      const next = this.turns.length;
      await this.#round([next, next + 1].map((n) => turnOf(`${this.name}t${n}`)));
      await this.#callFromApp(`${this.name}t${next}app`);
      this.#edit();
    }
    await this.#check('the page that saw the faults');
    this.#load();
    await this.#check('another browser');
  }

  close() {
    this.#page.close();
  }

  /** The server has begun one of this conversation's calls. */
  async inCall() {
    if (!this.#plan[0]?.inCall) return;
    const sockets = [...this.#page.sockets];
    const { after, delivered } = this.#plan[0];
    this.#strike(sockets[after % sockets.length]);
    // The call ends before the page is back, or after.
    await delay(delivered ? 5 : 150);
  }

  #load(connectionId) {
    this.#noteConfirmed();
    this.#page?.close();
    const page = openPage(this.gateway.url, connectionId, (socket) => {
      const next = this.#plan[0];
      if (page !== this.#page || !next || next.inCall || ++this.#passed < next.after) return true;
      this.#strike(socket);
      return next.delivered;
    });
    this.#page = page;
  }

  #strike(socket) {
    const { kind, inCall } = this.#plan.shift();
    this.#passed = 0;
    this.struck.push({ kind, inCall });
    if (kind === 'cut') socket?.cut();
    else if (kind === 'kill') void this.gateway.kill();
    else this.#load(kind === 'reload' ? this.#page.client.connectionId : undefined);
  }

  /** The session of the page of the moment, if it is open. */
  get #session() {
    const page = this.#page;
    const { client } = page;
    if (page.session) return page.session;
    page.opening ??= (this.#sessionId ? client.loadSession(this.#sessionId) : client.newSession())
      .then((session) => {
        session.promptQueue.holdsOnFailure = true;
        page.session = session;
        this.#sessionId = session.id;
      })
      // The user tries again, as after a first connection that failed.
      .catch((error) => delay(50).then(() => ((page.error = error), (page.opening = undefined))));
    return undefined;
  }

  async #wait(check, what) {
    for (let before; before !== this.struck.length;) {
      before = this.struck.length;
      for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await delay(POLL_MS))
        if (check()) return;
    }
    const { status, problem, queue } = this.#session?.getSnapshot() ?? {};
    const { client, error } = this.#page;
    const state = { client: client.getSnapshot().status, status, problem, queue };
    const last = this.#session && turnsIn(this.#session.getSnapshot()).slice(-2);
    const seen = [state, error?.message, last, this.struck.slice(-4), this.#page.lastMessages];
    throw new Error(`Timed out waiting for ${what}: ${JSON.stringify(seen)}`);
  }

  /** Queues the turns at once, and waits for the last to end. */
  async #round(turns) {
    this.turns.push(...turns);
    const prompts = turns.map(({ id, content }) => ({ id, content }));
    let given;
    await this.#wait(
      () => {
        const session = this.#session;
        // As from the browser's storage, which a page that has gone cannot bring up to date.
        if (session && session !== given) (given = session).promptQueue.restore(prompts);
        const { status, queue, timeline } = session?.getSnapshot() ?? {};
        if (status === 'ready' && queue.some(({ held }) => held)) session.promptQueue.sendHeld();
        const ended = status === 'ready' && timeline.filter(({ type }) => type === 'turn-end');
        return ended?.length >= this.turns.length && queue.length === 0;
      },
      `the turns ${turns.map(({ id }) => id)}`,
    );
  }

  /** An App's own call, once the server has it, fails only with its page or the gateway. */
  async #callFromApp(label) {
    await this.gateway.restarted;
    const [page, { kills }] = [this.#page, this.gateway];
    const call = { name: 'plain', arguments: { label } };
    const answer = await page.apps.sidecar.appRequest('notes', 'tools/call', call).catch(String);
    await this.gateway.restarted;
    const runs = this.server.count(label);
    assert.ok(runs <= 1, `${label} ran twice`);
    if (runs === 0 || page.isGone || this.gateway.kills > kills) return;
    assert.deepEqual(answer.structuredContent ?? answer, { label });
  }

  #edit() {
    const { apps, session } = this.#page;
    const { calls } = apps.getSnapshot();
    const call = calls[this.turns.length % calls.length];
    if (!call || !session) return;
    this.#noteConfirmed();
    const { label } = call.arguments;
    const edit = { confirmed: 0, ...this.#edits.get(label), last: this.turns.length };
    this.#edits.set(label, { ...edit, session, key: `view/${call.recordId ?? call.id}` });
    apps.setViewState(call.id, { edit: edit.last });
  }

  #noteConfirmed() {
    for (const edit of this.#edits.values()) {
      const stored = edit.session.saved.stored.get(edit.key)?.viewState?.edit ?? 0;
      edit.confirmed = Math.max(edit.confirmed, stored);
    }
  }

  async #check(where) {
    await this.gateway.restarted;
    await this.#wait(() => this.#session?.getSnapshot().status === 'ready', `${where} to open`);
    const { session, apps } = this.#page;
    const seen = turnsIn(session.getSnapshot());
    const prompts = this.turns.map(({ content }) => content[0].text);
    assert.deepEqual(
      seen.map(({ prompt }) => prompt),
      prompts,
      where,
    );

    const isEdited = ({ session: by, key, last }) =>
      by !== session || session.saved.stored.get(key)?.viewState?.edit === last;
    await this.#wait(() => [...this.#edits.values()].every(isEdited), 'the edits to be stored');
    const said = this.turns.flatMap(({ labels }, index) =>
      labels.filter((label) => seen[index].reply.includes(`saw ${label} `)),
    );
    const callsOf = (label) =>
      apps.getSnapshot().calls.filter((call) => call.arguments.label === label);
    await this.#wait(
      () => said.every((label) => callsOf(label).length > 0),
      `the Apps in ${where}`,
    );

    for (const [index, { labels, reply }] of this.turns.entries()) {
      const turn = seen[index];
      turn.killed = turn.end === 'gateway-stopped';
      assert.equal(turn.end, turn.killed && this.gateway.kills > 0 ? turn.end : 'end_turn', where);
      assert.equal(turn.reply, turn.killed ? reply.slice(0, turn.reply.length) : reply, where);
      for (const label of labels)
        this.#checkCall(label, said.includes(label), callsOf(label), where);
    }
    this.killedTurns = seen.filter(({ killed }) => killed).length;
  }

  #checkCall(label, wasAnswered, calls, where) {
    const what = `${label} in ${where}`;
    assert.ok(this.server.count(label) <= 1, `${what} ran twice`);
    assert.ok(calls.length <= 1, `${what} has ${calls.length} Apps`);
    assert.notEqual(calls[0]?.status, 'running', what);
    if (!wasAnswered) return;
    const [{ status, result, toolCallId, viewState }] = calls;
    assert.deepEqual(
      [status, result.structuredContent, toolCallId],
      ['done', { label }, label],
      what,
    );
    const { confirmed = 0, last = 0 } = this.#edits.get(label) ?? {};
    const edit = viewState?.edit ?? 0;
    assert.ok(edit >= confirmed && edit <= last, `${what} has edit ${edit}, not ${confirmed}`);
  }
}

/** Strikes `total` faults, of which `kills` kill the gateway. Resolves with counts of what happened. */
export async function runFaults(t, { seed, total, kills, atOnce }) {
  const runs = new Map();
  const server = await startAppServer(t, (label) => runs.get(label.split('t')[0]).inCall());
  const agent = scriptedAgent('--store', tempFolder());
  const gateway = await startKillable(t, {
    token: 'faults',
    agents: { scripted: agent.config },
    mcpServers: { notes: { url: server.url } },
    limits: { maxProcesses: 6 * atOnce },
    logLevel: 'silent',
  });
  const faults = fc.sample(fault, { seed, numRuns: total });
  for (let i = 0; i < kills; i++) faults[Math.floor(((i + 0.55) * total) / kills)].kind = 'kill';

  const worker = async () => {
    while (faults.length > 0) {
      const run = new Run(`c${runs.size}`, gateway, server);
      runs.set(run.name, run);
      await run
        .converse(faults.splice(0, FAULTS_EACH))
        .catch((error) => {
          faults.length = 0;
          throw error;
        })
        .finally(() => run.close());
    }
  };
  const outcomes = await Promise.allSettled(Array.from({ length: atOnce }, worker));
  for (const { reason } of outcomes) if (reason) throw reason;

  const all = [...runs.values()];
  const struck = all.flatMap((run) => run.struck);
  const counts = { faults: struck.length, inCalls: struck.filter(({ inCall }) => inCall).length };
  for (const { kind } of struck) counts[kind] = (counts[kind] ?? 0) + 1;
  const turns = all.reduce((sum, run) => sum + run.turns.length, 0);
  const killedTurns = all.reduce((sum, run) => sum + run.killedTurns, 0);
  // A kill can fall between the record of a turn's start and its prompt.
  const prompted = agent.count('session/prompt');
  assert.ok(
    prompted <= turns && prompted >= turns - killedTurns,
    `${prompted} of ${turns} prompts`,
  );
  return { ...counts, turns, killedTurns, calls: server.runs.length };
}

// Whatever happens, each word that a user types ends in one place: a prompt of the conversation
// that it was typed in, or that conversation's queue or draft. No other user is ever shown it.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { after, before } from 'node:test';
import fc from 'fast-check';
import { script } from '../../fixtures/gateway/harness.js';
import { fuzz } from '../../support/fuzz.js';
import { gate } from '../../support/session.js';
import { gated, startChatGateway, Tab } from './rig.js';

let gateway, playing;
before(
  async () =>
    (gateway = await startChatGateway({ limits: { maxProcesses: 200, graceMs: 20_000 } })),
);
// A time limit ends the property, and not the case that is being played.
after(() => Promise.allSettled([playing]).then(() => gateway.close()));

const KEEP = { keepRunning: true };
const ignore = () => {};

/** The words in the prompts, the queue and the draft of the conversation on show. */
function wordsIn({ session, queue, draft, files }) {
  const prompts = session?.getSnapshot().timeline.filter(({ role }) => role === 'user') ?? [];
  const contents = [...prompts, ...queue, ...files].map(({ content }) => content);
  return JSON.stringify([contents, draft]).match(/w-\w+-\d+/g) ?? [];
}

class Run {
  user = 'ada';
  /** The words typed in each conversation, with its user and agent. */
  conversations = new Map();
  turns = [];
  leaks = [];
  #count = 0;
  #suffix = randomUUID();

  constructor() {
    this.tab = new Tab(gateway, { token: this.token() });
  }

  token() {
    return `${this.user}${this.#suffix}.${this.#count++}`;
  }

  /** A conversation with no prompt hands its draft to the next new one, so each gets a prompt first. */
  async arrive() {
    const { tab } = this;
    await tab.store.connect();
    await tab.until(({ status }) => status === 'ready' || status === 'running');
    this.leaks.push(...wordsIn(tab.state).filter((word) => !word.includes(this.user)));
    if (this.conversations.has(tab.id)) return;
    this.conversations.set(tab.id, { user: this.user, agent: tab.state.agent, words: [] });
    await tab.store.prompt('first');
  }

  word() {
    const word = `w-${this.user}-${this.#count++}`;
    this.conversations.get(this.tab.id).words.push(word);
    return word;
  }

  type() {
    const { store, state } = this.tab;
    store.setDraft(`${state.draft} ${this.word()}`);
  }

  async become(user) {
    const before = this.tab.state.user;
    const isAnother = user !== this.user;
    // A prompt that has not left the page is dropped with its user, so that it cannot run as the next.
    await this.tab.store.connect();
    this.user = user;
    this.tab.setToken(this.token());
    if (isAnother) await this.tab.until((state) => state.user && state.user !== before);
    await this.arrive();
  }

  async visit(id, options) {
    await this.tab.store.open(id, { ...options, agent: this.conversations.get(id)?.agent });
    await this.arrive();
  }

  startTurn(...steps) {
    const turn = gated(...steps);
    this.turns.push(turn);
    this.tab.store.prompt(turn.text).catch(ignore);
  }
}

const nth = (list, n) => list[n % list.length];

const events = {
  type: (run) => run.type(),
  send(run) {
    run.type();
    run.tab.store.submit();
    run.tab.store.submit();
  },
  async sendWithFile(run) {
    const read = gate();
    run.type();
    run.tab.store.attach([Object.assign(new File([''], 'a.txt'), { text: () => read })]);
    run.tab.store.submit();
    read.open(run.word());
    await run.tab.until(({ queue }) => queue.every(({ typed }) => !typed));
  },
  startTurn: (run) => run.startTurn(),
  startFailingTurn: (run) => run.startTurn(['fail', 'No.']),
  endTurn: (run) => run.turns.shift()?.open(),
  stop: (run) => run.tab.store.stop(),
  sendHeld: (run) => run.tab.store.sendHeld(),
  cut: (run) => run.tab.cut(),
  reload: (run) => run.tab.reload().then(() => run.arrive()),
  plus: (run) => run.visit(undefined, KEEP),
  newSession: (run) => run.visit(),
  history(run, n) {
    const own = [...run.conversations].filter(([, { user }]) => user === run.user);
    return run.visit(nth(own, n)[0], KEEP);
  },
  async agent(run) {
    run.tab.store.chooseAgent(run.tab.state.agent === 'a' ? 'b' : 'a');
    await run.arrive();
  },
  token: (run, n) => run.become(nth(['ada', 'bob'], n)),
};

const weights = { send: 5, type: 2, startTurn: 2, history: 2, reload: 2 };
const event = fc.record({
  name: fc.oneof(
    ...Object.keys(events).map((name) => ({
      weight: weights[name] ?? 1,
      arbitrary: fc.constant(name),
    })),
  ),
  n: fc.nat(9),
  /** How long the page runs before the next event. Without it, not even a microtask does. */
  pauseMs: fc.option(fc.constantFrom(0, 2, 20), { freq: 3 }),
});

async function play(list) {
  const run = new Run();
  const { tab } = run;
  try {
    await run.arrive();
    for (const { name, n, pauseMs } of list) {
      const done = events[name](run, n);
      if (done instanceof Promise) await done;
      if (pauseMs !== null) await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    for (const turn of run.turns) turn.open();
    for (const [id, { user, words }] of [...run.conversations]) {
      await run.become(user);
      await run.visit(id, KEEP);
      await tab.store.prompt(script()).catch(ignore);
      await tab.idle();
      assert.deepEqual(wordsIn(tab.state).sort(), words.toSorted());
    }
    assert.deepEqual(run.leaks, []);
  } finally {
    for (const turn of run.turns) turn.open();
    tab.store.close();
  }
}

fuzz(
  'each typed word ends in one place, in its own conversation',
  fc.asyncProperty(
    fc.array(event, { minLength: 1, maxLength: 20, size: 'max' }),
    (list) => (playing = play(list)),
  ),
  { runs: 4 },
);

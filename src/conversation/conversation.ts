import type { AgentSessions } from './connection/agent-sessions.js';
import { ConversationCore } from './core.js';
import type { ConversationStore, ConversationOptions } from './types.js';

const ignore = (): void => undefined;
const historyActions = (): Promise<typeof import('./connection/history-actions.js')> =>
  import('./connection/history-actions.js');

/** The store behind `<acp-session>`, with no DOM. It connects when it is first used. */
export function createConversation(options: ConversationOptions = {}): ConversationStore {
  const { conversation, core } = createStore(() => options);
  core.sync();
  return conversation;
}

/** `read` gives the options as they are now. They take effect at `core.sync()`, or at the next action. */
export function createStore(read: () => ConversationOptions): {
  conversation: ConversationStore;
  core: ConversationCore;
} {
  let configured: ConversationOptions | undefined;
  const core = new ConversationCore(() => (configured ? { ...read(), ...configured } : read()));
  const { store, draft, outbox, connector } = core;

  const connected = <Result>(
    use: (connection: AgentSessions) => Promise<Result>,
  ): Promise<Result> => {
    core.sync();
    return connector.with(use);
  };
  /** Prompts and files that came before a switch belong to the conversation that it leaves. */
  const afterUnsent = (task: () => unknown): Promise<void> => {
    const { reading } = draft;
    return outbox.inOrder(async () => {
      await reading;
      await task();
    });
  };
  const switching = (task: (connection: AgentSessions) => Promise<unknown>): Promise<void> =>
    afterUnsent(() => connected(task));

  /** The last change of agent that had to wait for a prompt or a file. */
  let choosing: Promise<void> | undefined;
  const switchAgent = (name: string): void => {
    connector.connection?.park('other', true);
    core.choices.agent = name;
    void connector.restart();
  };

  const conversation: ConversationStore = {
    getSnapshot: store.getSnapshot,
    subscribe: store.subscribe,
    [Symbol.asyncIterator]: () => store[Symbol.asyncIterator](),
    on: (name, listener) => core.on(name, listener),
    configure(changes) {
      configured = { ...configured, ...changes };
      core.sync();
    },
    async connect() {
      while (choosing) await choosing;
      await connected((connection) => connection.connect());
    },
    requireSession: () => connected(async (connection) => void (await connection.requireSession())),
    close() {
      core.release();
      // Waiting prompts would reconnect. Those that were typed are already in the stored draft.
      outbox.remove(() => true);
      connector.close();
    },

    setDraft: (text) => draft.set(text),
    attach(files) {
      core.sync();
      connector.connection?.problems.clear();
      for (const file of files) {
        draft.addFile(
          file.name,
          connected((connection) => connection.read(file)),
        );
      }
    },
    removeFile: (file) =>
      draft.set(
        draft.text,
        draft.files.filter((other) => other !== file),
      ),
    submit() {
      core.sync();
      if (store.getSnapshot().editing) connector.connection?.withEditor((one) => one.submit());
      else outbox.submit();
    },
    submitText(text) {
      core.sync();
      outbox.submitText(text);
    },
    prompt(content) {
      core.sync();
      const turn = outbox.prompt(content);
      // The status is `connecting` by the time that this returns.
      if (outbox.waiting.length > 0 && !connector.started) void connector.restart();
      return turn;
    },
    edit: (id) => connector.connection?.withEditor((one) => one.edit(id)),
    retryTurn: () => connector.connection?.withEditor((one) => one.retry()),
    unqueue(id) {
      outbox.remove((prompt) => prompt.id === id);
      connector.connection?.session?.unqueue(id);
    },
    sendHeld: () => void connected((connection) => connection.sendHeld()).catch(ignore),
    cancel() {
      outbox.remove(() => true);
      connector.connection?.session?.cancel();
    },
    stop() {
      const { connection } = connector;
      const waiting = outbox.remove(() => true);
      if (connection?.session) connection.stop(connection.session);
      for (const { content } of waiting) draft.restore(content);
    },

    async open(id, { keepRunning, agent } = {}) {
      if (core.replaying) return conversation.replayAgain();
      if (!id || !agent || agent === store.getSnapshot().agent) {
        return switching((connection) => connection.open(id, { keepRunning }));
      }
      core.records.save({ sessions: { ...core.records.current.sessions, [agent]: id } });
      conversation.chooseAgent(agent);
      await conversation.connect();
    },
    stopConversation: (id, agent) =>
      connected(async (connection) => {
        const { session, agent: current, status } = store.getSnapshot();
        const isShown = id === session?.id && (agent || current) === current;
        if (isShown && status !== 'error') conversation.stop();
        else await (await historyActions()).stop(connection, id, agent);
      }),
    rename: (id, title) =>
      connected(async (connection) => (await historyActions()).rename(connection, id, title)),
    toMarkdown: (id) =>
      connected(async (connection) =>
        (await historyActions()).exportMarkdown(connection, id ?? (await connection.current()).id),
      ),
    delete: (id) => switching((connection) => connection.delete(id)),
    chooseAgent(name) {
      // With no conversation that can take them, the prompts go to the next agent.
      const isOpen = ['ready', 'running', 'reconnecting'].includes(store.getSnapshot().status);
      const waits = isOpen && (outbox.waiting.length > 0 || draft.reading);
      if (!waits && !choosing) return switchAgent(name);
      const chosen = (choosing = afterUnsent(() => {
        if (choosing === chosen) choosing = undefined;
        // The store may have been closed meanwhile.
        if (connector.started) switchAgent(name);
      }));
    },
    async replayAgain(live) {
      Object.assign(core.choices, { live, turnedAway: undefined });
      await (await connector.restart()).connect();
    },
    launch(server, tool) {
      const { apps, session } = store.getSnapshot();
      core.emit('sent', undefined);
      if (apps) void conversation.attempt(() => apps.launch({ server, tool }, session));
    },
    forgetAnswer: (id) => connector.connection?.session?.forgetAnswer(id),
    async attempt(action) {
      const { connection } = connector;
      connection?.problems.clear();
      await action().catch((error: unknown) => connection?.problems.report(error));
    },
    retry(server) {
      const sidecar = connector.connection?.apps.sidecar;
      if (server && sidecar) void conversation.attempt(() => sidecar.reconnect(server));
      else conversation.connect().catch(ignore);
    },
    report: (error) => connector.connection?.problems.report(error),
    dismiss: (notice) => connector.connection?.problems.dismiss(notice),
    record: () => connected((connection) => connection.record()),
    beforeLeave(task) {
      core.leaveTasks.add(task);
      return () => void core.leaveTasks.delete(task);
    },
    formValues: (question) => connector.connection?.requests.formValues(question) ?? new Map(),
  };
  return { conversation, core };
}

import type { ContentBlock, PromptResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import { optionOf } from '../../session/choices.js';
import { withoutInstructions } from '../../session/instructions.js';
import { FORK } from '../../transport/extensions.js';
import type { Params } from '../../transport/json-rpc.js';
import type { ProblemError } from '../../transport/problem.js';
import type { User } from '../core.js';
import { agentStopped } from '../problems.js';
import type { Metadata } from '../store/types.js';
import { admitPrompt } from './admit-prompt.js';
import { restricts, skipsAsking } from './decide.js';
import type { OperatorServices } from './events.js';
import { MeteredTurn } from './metered-turn.js';
import type { TurnControls } from './metered-turn.js';
import { Permissions } from './permissions.js';
import { modeNotAllowed, vendorMethodNotAllowed } from './problems.js';
import { pendingInstructions } from './session-start.js';

interface MeteredConversation {
  readonly id: string;
  readonly metadata: Pick<Metadata, 'agentSessionId' | 'instructions' | 'instructed'>;
  readonly turns: { end(reason: Error): void };
  cancel(): void;
}

interface MeteredProcess {
  readonly agent: { readonly name: string };
  readonly support: { readonly systemPrompt: boolean };
  stop(reason: ProblemError): void;
}

interface TurnStart {
  send(prompt: ContentBlock[]): Promise<PromptResponse>;
  /** Settles when the turn has ended, with or without the agent's answer. */
  readonly outcome: Promise<PromptResponse>;
  note(metadata: Partial<Metadata>): void;
}

/** Applies the operator's policy, limits and hooks to one user's agent process and MCP servers. */
export class Enforcer {
  /** As `authenticate` last described them. */
  user: User;
  readonly permissions: Permissions;
  readonly #services: OperatorServices;
  /** The running turn of each conversation. It holds the prompt. */
  readonly #turns = new WeakMap<object, MeteredTurn>();

  constructor(user: User, services: OperatorServices, log: Logger) {
    this.user = user;
    this.#services = services;
    this.permissions = new Permissions(() => this.user, services.events, log);
  }

  /** Rejects if the prompt is refused. Else resolves with the function that runs its turn. */
  async admit(
    conversation: MeteredConversation,
    process: MeteredProcess,
    prompt: ContentBlock[],
  ): Promise<(start: TurnStart) => Promise<PromptResponse>> {
    const { user } = this;
    const bytes = await admitPrompt(this.#services, user, conversation.id, prompt);
    const controls: TurnControls = {
      sessionId: conversation.id,
      agent: process.agent.name,
      cancel: () => conversation.cancel(),
      kill(reason) {
        conversation.turns.end(reason);
        process.stop(agentStopped());
      },
    };
    return async ({ send, outcome, note }) => {
      const turn = new MeteredTurn(this.#services, user, controls, bytes);
      const forget = (): unknown =>
        this.#turns.get(conversation) === turn && this.#turns.delete(conversation);
      this.#turns.set(conversation, turn);
      outcome.then(forget, forget);
      const pending = process.support.systemPrompt
        ? undefined
        : pendingInstructions(user, conversation.metadata, prompt);
      const response = await turn.run(send(pending ? [...prompt, pending.block] : prompt), outcome);
      // An agent may drop a prompt whose turn was cancelled.
      if (pending && response.stopReason !== 'cancelled') note({ instructed: pending.instructed });
      return response;
    };
  }

  /** Sees each `session/update`. Returns false for one that must not be stored. */
  observe(conversation: Pick<MeteredConversation, 'metadata'>, params: Params): boolean {
    const ofSubagent = params.sessionId !== conversation.metadata.agentSessionId;
    const update = Object(params.update) as SessionUpdate;
    if (update.sessionUpdate === 'user_message_chunk') {
      if (withoutInstructions(update.content) !== update.content) return false;
    }
    this.permissions.observe(params.sessionId, update);
    return this.#turns.get(conversation)?.take(update, ofSubagent) ?? true;
  }

  /** Throws if a client's request for the agent would get round the policy, the limits or the hooks. */
  checkRequest(method: string, params: Params, metadata?: Pick<Metadata, 'configOptions'>): void {
    const isVendors = method.startsWith('_') && method !== FORK;
    if (isVendors && !this.allowsVendorMethods) throw vendorMethodNotAllowed(method);
    if (method === 'session/set_mode') this.#checkMode(params.modeId);
    const modeIds = ['mode', optionOf(metadata?.configOptions, 'mode')?.id];
    const choices = method === 'session/set_config_option' ? params : params.configOptions;
    for (const { configId, value } of [choices].flat().map((choice) => Object(choice) as Params)) {
      if (configId !== undefined && modeIds.includes(configId as string)) this.#checkMode(value);
    }
  }

  /** Agents have methods of their own that start turns, such as `_session/steering`. */
  get allowsVendorMethods(): boolean {
    const { allowFromClients, onPrompt, onTurnEnd } = this.#services.settings;
    const { promptsPerHour, maxBytesPerUser, maxTurnMs } = this.user.limits;
    const metered = promptsPerHour || maxBytesPerUser || maxTurnMs || onPrompt || onTurnEnd;
    return allowFromClients.includes('meta') || !(metered || restricts(this.user.policy));
  }

  #checkMode(given: unknown): void {
    const mode = String(given);
    const { policy, mode: configured } = this.user;
    if (restricts(policy) && mode !== configured && skipsAsking(mode)) {
      throw modeNotAllowed(mode.slice(0, 100));
    }
  }
}

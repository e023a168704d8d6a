// Gemini lists its models as `models`, and takes `session/set_model`. ACP has since replaced both
// with a config option, which is all that the rest of this package knows.
import type { SessionConfigOption } from '@agentclientprotocol/sdk';
import { isRecord } from '../transport/checks.js';
import { optionOf } from './choices.js';

type Json = Record<string, unknown>;

interface Known {
  model: SessionConfigOption;
  others: SessionConfigOption[];
}

function toOption(models: unknown): SessionConfigOption | undefined {
  const { availableModels, currentModelId: currentValue } = Object(models) as Json;
  if (!Array.isArray(availableModels) || typeof currentValue !== 'string') return undefined;
  const options = availableModels.filter(isRecord).map(({ modelId, name, description }) => ({
    value: String(modelId),
    name: String(name ?? modelId),
    description: description as string | undefined,
  }));
  if (!options.some(({ value }) => value === currentValue)) {
    options.push({ value: currentValue, name: currentValue, description: undefined });
  }
  return { id: 'model', name: 'Model', category: 'model', type: 'select', currentValue, options };
}

/** Rewrites the messages of one connection, in place, so that such an agent has the option `model`. */
export class ModelOption {
  readonly #sessions = new Map<unknown, Known>();
  /** The open requests whose answers hold config options. */
  readonly #requests = new Map<unknown, Json>();

  outgoing(message: object): void {
    const { id, method, params } = message as { id?: unknown; method?: string; params?: Json };
    if (!method || !/^session\/(new|load|resume|set_config_option|set_model)$/.test(method)) return;
    const { sessionId, configId, value } = params ?? {};
    if (configId === 'model' && this.#sessions.has(sessionId)) {
      Object.assign(message, {
        method: 'session/set_model',
        params: { sessionId, modelId: value },
      });
    }
    this.#requests.set(id, (message as { params?: Json }).params ?? {});
  }

  incoming(message: unknown): void {
    if (!isRecord(message)) return;
    const { id, method, params, result } = message as Record<string, Json | undefined>;
    if (method) {
      if (this.#sessions.size > 0) this.#complete(params?.sessionId, params?.update);
      return;
    }
    const request = this.#requests.get(id);
    if (!this.#requests.delete(id) || 'error' in message) return;
    const answer = isRecord(result) ? result : {};
    const sessionId = request?.sessionId ?? answer.sessionId;
    const model = toOption(answer.models);
    const given = Array.isArray(answer.configOptions) ? answer.configOptions.filter(isRecord) : [];
    const others = given as SessionConfigOption[];
    if (model && !optionOf(others, 'model')) this.#sessions.set(sessionId, { model, others });
    const known = this.#sessions.get(sessionId);
    if (!known) return;
    if (typeof request?.modelId === 'string') {
      known.model = { ...known.model, currentValue: request.modelId } as SessionConfigOption;
    }
    message.result = { ...answer, configOptions: answer.configOptions ?? known.others };
    this.#complete(sessionId, message.result);
  }

  forget(sessionId: unknown): void {
    this.#sessions.delete(sessionId);
  }

  #complete(sessionId: unknown, carrier: unknown): void {
    const known = this.#sessions.get(sessionId);
    if (!known || !isRecord(carrier) || !Array.isArray(carrier.configOptions)) return;
    known.others = carrier.configOptions;
    carrier.configOptions = [...known.others, known.model];
  }
}

// What a server asks of its client during a call, and who answers it.
import * as mcp from '../protocol.js';
import { asJson, ELICIT, isJson, SAMPLE, type Json } from '../protocol.js';
import { CAPABILITIES } from './handshake.js';

/**
 * In a request's `_meta`, up to the last hop before the server: the agent's capabilities. With it,
 * an `input_required` result that the agent can answer goes to the agent whole.
 */
export const AGENT_KEY = 'acp-elements/agentCapabilities';
/** The field that holds such a result, since the relay's version of MCP has no `resultType`. */
export const INPUT_KEY = 'acp-elements/inputRequired';
/** The `experimental` capability by which the relay says that it is not the last hop. */
export const RELAY_CAPABILITY = 'acp-elements/relay';

export function canAnswer(capabilities: unknown, method: unknown, params?: unknown): boolean {
  const { elicitation, sampling, roots } = asJson(capabilities);
  if (method === SAMPLE) return isJson(sampling);
  if (method === 'roots/list') return isJson(roots);
  if (method !== ELICIT || !isJson(elicitation)) return false;
  // Before there were modes, an empty object meant forms.
  return asJson(params).mode === 'url' ? !!elicitation.url : !!elicitation.form || !elicitation.url;
}

/** A field of an accepted form that was left out has its default. */
export function withDefaults({ requestedSchema }: Json, answer: Json): Json {
  const defaults = Object.entries(asJson(asJson(requestedSchema).properties))
    .map(([name, field]) => [name, asJson(field).default])
    .filter(([, value]) => value !== undefined);
  if (answer.action !== 'accept' || defaults.length === 0) return answer;
  return { ...answer, content: { ...Object.fromEntries(defaults), ...asJson(answer.content) } };
}

/** A request's params on the last hop. */
export async function forServer(
  given: Json,
  modern: boolean,
  roots: () => Promise<Json>,
): Promise<Json> {
  const params = mcp.withoutMeta(given, (key) => key === AGENT_KEY);
  if (!modern) {
    // The server would take it for a new call, and run that.
    if (params.requestState === undefined) return params;
    throw new mcp.RpcError(mcp.INVALID_PARAMS, 'This request has expired. Make it again.');
  }
  const { sampling } = asJson(asJson(given._meta)[AGENT_KEY]);
  const meta = { [mcp.CAPABILITIES_KEY]: { ...CAPABILITIES, sampling } };
  return withOwnRoots(sampling ? mcp.withMeta(params, meta) : params, roots);
}

/** A server may open whatever its roots name, so no agent or page gets to name them. */
async function withOwnRoots(params: Json, roots: () => Promise<Json>): Promise<Json> {
  if (!isJson(params.inputResponses)) return params;
  const answers = Object.entries(params.inputResponses).map(async ([key, answer]) => [
    key,
    'roots' in asJson(answer) ? await roots() : answer,
  ]);
  return { ...params, inputResponses: Object.fromEntries(await Promise.all(answers)) };
}

// What the server of the scenarios asks its client.
import { randomUUID } from 'node:crypto';
import { inputRequired, ProtocolError } from '@modelcontextprotocol/server';

const elicit = (properties, required = []) => ({
  method: 'elicitation/create',
  params: { message: 'Fill this in.', requestedSchema: { type: 'object', properties, required } },
});
export const form = (...names) =>
  elicit(Object.fromEntries(names.map((name) => [name, { type: 'string' }])), names);
export const sampling = {
  method: 'sampling/createMessage',
  params: { messages: [{ role: 'user', content: { type: 'text', text: 'Hello?' } }], maxTokens: 9 },
};
const roots = { method: 'roots/list', params: {} };

const options = ['option1', 'option2', 'option3'];
const titled = options.map((value) => ({ const: value, title: value.toUpperCase() }));
export const FORMS = {
  defaults: elicit({
    name: { type: 'string', default: 'John Doe' },
    age: { type: 'integer', default: 30 },
    score: { type: 'number', default: 95.5 },
    status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
    verified: { type: 'boolean', default: true },
  }),
  enums: elicit({
    untitledSingle: { type: 'string', enum: options },
    titledSingle: { type: 'string', oneOf: titled },
    legacyEnum: { type: 'string', enum: options, enumNames: titled.map(({ title }) => title) },
    untitledMulti: { type: 'array', items: { type: 'string', enum: options } },
    titledMulti: { type: 'array', items: { anyOf: titled } },
  }),
};

const done = { content: [{ type: 'text', text: 'Answered' }] };
const answered = (requests, { inputResponses = {} }) =>
  Object.keys(requests).every((key) => typeof inputResponses[key] === 'object');

/** Asks until it has every answer, and keeps no state. */
const needing =
  (inputRequests, result = done) =>
  (_, context) =>
    answered(inputRequests, context) ? result : inputRequired({ inputRequests });

/** Asks each round's questions in turn, with a state that only it could have made. */
function inRounds(...rounds) {
  const states = rounds.map(() => randomUUID());
  return (_, context) => {
    const state = context.requestState();
    const last = states.indexOf(state);
    if (state !== undefined && last < 0) throw new ProtocolError(-32602, 'Not this server’s state');
    const next = last >= 0 && !answered(rounds[last], context) ? last : last + 1;
    if (next === rounds.length) return done;
    return inputRequired({ inputRequests: rounds[next], requestState: states[next] });
  };
}

const capabilitiesOf = ({ envelope }) => envelope['io.modelcontextprotocol/clientCapabilities'];

export const inputTools = {
  test_missing_capability(_, context) {
    if (capabilitiesOf(context).sampling) return done;
    throw new ProtocolError(-32021, 'It needs sampling.', {
      requiredCapabilities: { sampling: {} },
    });
  },
  test_streaming_elicitation: needing({ name: form('name') }),
  test_input_required_result_elicitation: needing({ user_name: form('name') }),
  test_input_required_result_sampling: needing({ question: sampling }),
  test_input_required_result_list_roots: needing({ roots }),
  test_input_required_result_request_state: inRounds({ confirm: form('ok') }),
  test_input_required_result_tampered_state: inRounds({ confirm: form('ok') }),
  test_input_required_result_multiple_inputs: inRounds({ name: form('name'), sampling, roots }),
  test_input_required_result_multi_round: inRounds({ one: form('name') }, { two: form('color') }),
  test_input_required_result_capabilities(input, context) {
    const can = capabilitiesOf(context);
    const requests = {
      ...(can.elicitation && { name: form('name') }),
      ...(can.sampling && { sampling }),
    };
    return needing(requests)(input, context);
  },
};

export const inputPrompts = {
  test_input_required_result_prompt: needing(
    { user_context: form('context') },
    { messages: [{ role: 'user', content: done.content[0] }] },
  ),
};

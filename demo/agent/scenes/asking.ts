// Scenes that wait for the user: permissions, a form, a URL and a sign-in.
import { RequestError, type ElicitationSchema } from '@agentclientprotocol/sdk';
import { randomUUID } from 'node:crypto';
import { literal, type Scene, type Turn } from '../turn.js';

const DEPLOYMENT: ElicitationSchema = {
  type: 'object',
  required: ['name', 'region'],
  properties: {
    name: { type: 'string', title: 'Service name', default: 'orders', minLength: 2 },
    region: {
      type: 'string',
      title: 'Region',
      default: 'eu',
      oneOf: [
        { const: 'eu', title: 'Europe' },
        { const: 'us', title: 'North America' },
      ],
    },
    replicas: { type: 'integer', title: 'Replicas', default: 2, minimum: 1, maximum: 9 },
    alerts: { type: 'array', title: 'Alerts', items: { type: 'string', enum: ['Email', 'Pager'] } },
    canary: { type: 'boolean', title: 'Start with a canary', default: true },
  },
};

async function permissions(turn: Turn): Promise<void> {
  const answers = ['npm run lint', 'git push'].map(async (command) => {
    const call = await turn.startTool({ title: command, kind: 'execute', rawInput: { command } });
    const allowed = await turn.permit(call);
    if (allowed) await turn.changeTool(call, { status: 'completed' });
    return `${allowed ? 'allowed' : 'rejected'} \`${command}\``;
  });
  const outcome = (await Promise.all(answers)).join(' and ');
  await turn.say(`You ${outcome}. Both were staged: nothing was run.`);
}

async function form(turn: Turn): Promise<void> {
  const { client, capabilities } = turn.setting;
  if (!capabilities.elicitation?.form) return turn.say('This client does not show forms.');
  const answer = await client.request('elicitation/create', {
    mode: 'form',
    sessionId: turn.sessionId,
    message: 'How should the service be deployed?',
    requestedSchema: DEPLOYMENT,
  });
  if (answer.action !== 'accept') return turn.say('No answer, so no deployment.');
  const rows = Object.entries(answer.content ?? {}).map(
    ([key, value]) => `- ${literal(key)}: ${literal(String(value))}`,
  );
  await turn.say(`You chose:\n\n${rows.join('\n')}`);
}

async function url(turn: Turn): Promise<void> {
  const { client, capabilities } = turn.setting;
  if (!capabilities.elicitation?.url) return turn.say('This client does not show URL requests.');
  const elicitationId = randomUUID();
  const { action } = await client.request('elicitation/create', {
    mode: 'url',
    sessionId: turn.sessionId,
    elicitationId,
    message: 'An agent can send you to a page, for example to connect an account.',
    url: 'https://example.com/',
  });
  if (action !== 'accept') return turn.say('You did not open the page.');
  await client.notify('elicitation/complete', { elicitationId });
  await turn.say('You opened the page.');
}

async function signIn(turn: Turn): Promise<void> {
  const { account } = turn.setting;
  if (account.status === 'signed-in') return turn.say('You are signed in as a guest.');
  account.status = 'signed-out';
  throw RequestError.authRequired();
}

export const askingScenes: Scene[] = [
  {
    name: 'permissions',
    description: 'Two permission requests at once',
    cue: /\bpermissions?\b/i,
    play: permissions,
  },
  { name: 'form', description: 'Ask you to fill in a form', cue: /\bform\b/i, play: form },
  { name: 'url', description: 'Ask you to open a page', play: url },
  { name: 'signin', description: 'Require a sign-in', cue: /\bsign.?in\b/i, play: signIn },
];

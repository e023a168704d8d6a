import { createClient } from 'acp-elements/session';
import { createMockAgent } from 'acp-elements/testing';
import { createDiceServer } from './server.js';

const PACE = { chunk: 4, delayMs: 15 };

async function play(turn) {
  const color = /teal|indigo/.exec(turn.text)?.[0];
  const total = /I rolled (\d+)/.exec(turn.text)?.[1];
  if (color) {
    await turn.callTool('page', 'set_accent', { color });
    await turn.say('That was a function of this page.', PACE);
  } else if (total) {
    await turn.say(`**${total}** is ${total > 10 ? 'above' : 'below'} the average of 10.5.`, PACE);
  } else {
    await turn.callTool('dice', 'roll');
    await turn.say('Roll again as often as you like, then tell me what you got.', PACE);
  }
}

export function createDemo() {
  return {
    client: createClient({ agent: createMockAgent(play) }),
    servers: { dice: createDiceServer },
  };
}

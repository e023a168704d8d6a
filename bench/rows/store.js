// The history of a user with many conversations, in the file store.
import { createGateway } from '../../dist/lib/gateway.js';
import { scriptedAgent, tempFolder, Wire } from '../../test/fixtures/gateway/harness.js';
import { storeConversations } from '../../test/heavy/load/stored.js';
import { medians, ms } from '../lab/figures.js';

const ROUNDS = 101;

export default async function* store() {
  const folders = { dataDir: tempFolder(), cwd: tempFolder() };
  storeConversations(folders, 'few', 50);
  storeConversations(folders, 'many', 5000);
  const gateway = createGateway({
    ...folders,
    port: 0,
    logLevel: 'error',
    agents: { a: scriptedAgent().config },
    authenticate: (_, id) => ({ id }),
  });
  const acpUrl = `${(await gateway.listen()).replace('http', 'ws')}/acp`;
  const lister = async (token) => {
    const wire = await Wire.open({ acpUrl, token });
    return async () => {
      const start = performance.now();
      const { sessions } = await wire.request('session/list');
      if (sessions.length !== 50) throw new Error(`A page has ${sessions.length} conversations.`);
      return performance.now() - start;
    };
  };
  try {
    const [listFew, listMany] = [await lister('few'), await lister('many')];
    const first = await listMany();
    const [few, many] = await medians(ROUNDS, listFew, listMany);
    yield {
      what: 'A page of the history with 5,000 stored conversations, against 50',
      value: many / few,
      limit: 2,
      aim: 1,
      figures: `${ms(many)} against ${ms(few)}; the first after a start takes ${ms(first)}`,
    };
  } finally {
    await gateway.close();
  }
}

import fc from 'fast-check';
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { toPromptBlock } from '../../../../src/elements/mcp-app-view/content.ts';
import { initialSizing, resize } from '../../../../src/elements/mcp-app-view/height.ts';
import { fileName, openableUrl } from '../../../../src/elements/mcp-app-view/outbound.ts';
import {
  launchTarget,
  ownName,
  sameTarget,
  sharedServer,
} from '../../../../src/elements/mcp-app-view/target.ts';
import { allowAttribute, contentSecurityPolicy, grant } from '../../../../src/sandbox/grant.ts';
import { RateLimit } from '../../../../src/sidecar-worker/bridge/rate-limit.ts';

const connect = (declared, allowed) =>
  grant({ csp: { connectDomains: declared } }, { csp: { connectDomains: allowed } }).csp
    .connectDomains;

describe('the grant', () => {
  it('keeps well-formed domains', () => {
    const domains = ['https://a.example', 'wss://*.a.example:8443', 'http://127.0.0.1:81/v1/'];
    assert.deepEqual(connect(domains), domains);
  });

  it('drops and reports whatever could widen the policy', () => {
    const odd = [
      ...['*', 'https:', 'https://*', 'https://*.com', "'self'", 'a.example', 'data:', ''],
      ...['https://a.example *', 'https://a.example; img-src *', 'https://a.example,x'],
      ...['https://a.example\n', 'https://a.example:*', 'https://a*.example', 'ftp://a.example'],
      ...['https://a.example/;x', 'https://u@a.example', 7, null, ['https://a.example']],
    ];
    const granted = grant({ csp: { resourceDomains: odd } });
    assert.deepEqual(granted.malformed, odd);
    assert.equal(contentSecurityPolicy(granted), contentSecurityPolicy(grant({})));
  });

  it('never lets a declared string add a directive or a source', () => {
    const shape = (policy) => policy.split(/[;,]/).map((part) => part.trim().split(/\s+/).length);
    const usual = shape(contentSecurityPolicy(grant({ csp: { connectDomains: ['https://a'] } })));
    const tail = fc.string({ unit: fc.constantFrom(...'ab1./:;,*\' \t\n"%-') });
    const property = fc.property(tail, (text) => {
      const granted = grant({ csp: { connectDomains: [`https://a${text}`] } });
      if (!granted.malformed.length) assert.deepEqual(shape(contentSecurityPolicy(granted)), usual);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  for (const [declared, allowed, kept] of [
    ['https://a.example', [], []],
    ['https://a.example', ['https://b.example'], []],
    ['https://a.example', ['https://a.example:443/'], ['https://a.example']],
    ['https://x.a.example', ['https://*.a.example'], ['https://x.a.example']],
    ['https://xa.example', ['https://*.a.example'], []],
    ['https://*.a.example', ['https://x.a.example'], ['https://x.a.example']],
    ['https://a.example', ['https://a.example/v1/'], ['https://a.example/v1/']],
    ['https://a.example/v1-admin', ['https://a.example/v1'], []],
    ['https://a.example:81', ['https://a.example'], []],
    ['http://a.example', ['https://a.example'], []],
  ]) {
    it(`narrows ${declared} by [${allowed}]`, () =>
      assert.deepEqual(connect([declared], allowed), kept));
  }

  it('gives a permission only if the App asks and the page allows', () => {
    const permissions = { camera: {}, microphone: {}, geolocation: {}, clipboardWrite: {} };
    const allow = (asked, rules) =>
      allowAttribute(grant({ permissions: asked }, rules).permissions);
    assert.equal(allow(permissions), 'clipboard-write *');
    assert.equal(allow(permissions, { permissions: ['camera'] }), 'camera *');
    assert.equal(allow({}, { permissions: ['camera'] }), '');
  });
});

describe('sizing', () => {
  /** Plays an App that reports `measure(frame height)` whenever that changes. */
  function settle(measure) {
    let [sizing, last] = [initialSizing(320)];
    for (let reports = 0; reports < 10; reports++) {
      if (measure(sizing.height) === last) return sizing.height;
      sizing = resize(sizing, (last = measure(sizing.height)));
    }
    return 'never';
  }

  for (const [name, measure, height] of [
    ['a fixed height', () => 500.2, 501],
    ['100vh with padding', (frame) => frame + 32, 352],
    ['tall content in 100vh with padding', (frame) => Math.max(frame, 900) + 32, 964],
    ['100% less a margin', (frame) => frame - 8, 320],
    ['an App that measures as empty', () => 0, 320],
    ['nonsense', () => Infinity, 320],
  ]) {
    it(`settles for ${name}`, () => assert.equal(settle(measure), height));
  }

  it('follows a list that grows by equal rows', () => {
    let sizing = initialSizing(320);
    for (let height = 350; height < 2000; height += 30) {
      sizing = resize(sizing, height);
      assert.ok(sizing.height >= height && sizing.height <= height + 3, `${height}`);
    }
  });
});

it('a rate limit holds over any span', () => {
  const limit = new RateLimit(2, 1000);
  const allowed = [0, 900, 950, 1000, 1100, 1900].filter((time) => limit.take(time));
  assert.deepEqual(allowed, [0, 900, 1000, 1900]);
  assert.equal(new RateLimit(0, 1000).take(0), false);
});

it('only web and mail links can be opened', () => {
  const good = ['https://a.example/', 'http://a.example/', 'mailto:a@a.example'];
  const bad = ['javascript:1', ' JavaScript:1', 'data:text/html,', 'file:///a', 'blob:x', '/a', ''];
  assert.deepEqual([...good, ...bad].filter(openableUrl), good);
});

it('file names are plain', () => {
  for (const [uri, name] of [
    ['file:///a/My%20data.csv?x=1', 'My data.csv'],
    ['file:///..%2F..%5C.profile', 'profile'],
    ['file:///100%.txt', '100%.txt'],
    ['file:///a\u202Etxt.exe', 'a_txt.exe'],
    ['ui://folder/', 'download'],
  ]) {
    assert.equal(fileName(uri), name);
  }
});

it('content is fitted to what the agent takes', () => {
  const image = { type: 'image', data: 'AA==', mimeType: 'image/png' };
  const text = { type: 'resource', resource: { uri: 'a://b', text: 'body' } };
  assert.deepEqual(toPromptBlock({ ...image, _meta: { hidden: 1 } }, { image: true }), image);
  assert.equal(toPromptBlock(image, {}), undefined);
  assert.deepEqual(toPromptBlock(text, {}), { type: 'text', text: 'a://b\nbody' });
  assert.equal(toPromptBlock(text, { embeddedContext: true }).resource.text, 'body');
  assert.equal(toPromptBlock({ ...text, resource: { uri: 'a://b', blob: '' } }, {}), undefined);
});

describe('a view’s target', () => {
  const target = (changes, context) =>
    launchTarget({ server: '/mcp', tool: 't', ...changes }, context);

  it('is the same for equal values', () => {
    const first = target({ server: { url: '/a' }, arguments: '{"a":1,"b":{"c":2,"d":3}}' });
    const equal = { server: { url: '/a' }, arguments: { b: { d: 3, c: 2 }, a: 1 } };
    assert.ok(sameTarget(first, target(equal)));
    assert.ok(!sameTarget(first, target({ ...equal, arguments: { a: 2 } })));
    assert.ok(!sameTarget(first, target({ ...equal, server: { url: '/b' } })));
  });

  it('names what is wrong', () => {
    for (const bad of ['{a:1}', '[1]', 'null', '3']) {
      assert.equal(target({ arguments: bad }).problem.code, 'bad-arguments');
    }
    assert.equal(target({ tool: undefined }).problem.code, 'no-tool');
    assert.equal(target({ server: undefined }).problem.code, 'no-server');
  });

  it('names its own server without secrets', () => {
    assert.equal(ownName({ url: 'https://u:p@a.example/mcp?key=1' }), 'https://a.example/mcp');
  });

  it('tells a conversation’s server from a URL', () => {
    const servers = ['board', '/mcp', './mcp', '../mcp', 'https://a.example/mcp'];
    assert.deepEqual(
      servers.filter((server) => sharedServer(target({ server }, {}))),
      ['board'],
    );
  });
});

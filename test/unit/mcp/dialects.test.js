import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isVisibleTo, resourceUriOf, toolForAgent } from '../../../src/mcp/app-metadata.ts';
import { embeddedTemplate, readTemplate } from '../../../src/mcp/app-template.ts';

const embedded = (resource) =>
  embeddedTemplate(
    { content: [{ type: 'resource', resource: { uri: 'ui://a', ...resource } }] },
    'ui://a',
  );

test('ChatGPT’s keys name an App and limit its callers, unless MCP Apps’ keys do', () => {
  const _meta = {
    'openai/outputTemplate': 'ui://widget',
    'openai/visibility': 'private',
    'openai/widgetAccessible': false,
  };
  const read = (tool) => [
    resourceUriOf(tool),
    isVisibleTo('model', tool),
    isVisibleTo('app', tool),
  ];
  assert.deepEqual(read({ _meta }), ['ui://widget', false, false]);
  const ui = { resourceUri: 'ui://app', visibility: ['model', 'app'] };
  assert.deepEqual(read({ _meta: { ..._meta, ui } }), ['ui://app', true, true]);
  assert.doesNotMatch(JSON.stringify(toolForAgent({ name: 'a', _meta })), /widget/i);
});

test('a widget’s CSP and border come from its item, or else from its list entry', () => {
  const item = {
    mimeType: 'text/html+skybridge; charset=utf-8',
    text: '<p>',
    _meta: { 'openai/widgetPrefersBorder': false },
  };
  const entry = { _meta: { 'openai/widgetCSP': { connect_domains: ['https://a.example'] } } };
  const { meta, dialect } = readTemplate(item, entry);
  assert.deepEqual(
    [dialect, meta.prefersBorder, meta.csp.connectDomains],
    ['openai', false, ['https://a.example']],
  );
});

test('an embedded resource is a page only if it is an http address and nothing else', () => {
  const list = (text) => embedded({ mimeType: 'text/uri-list', text });
  const page = list(
    '\uFEFF# http://comment.example\r\nftp://no.example\r\nhttps://a.example:8443/b\r\n',
  );
  assert.equal(page.url, 'https://a.example:8443/b');
  assert.deepEqual(page.meta.csp.frameDomains, ['https://a.example:8443']);
  assert.throws(() => list('javascript:alert(1)'), /lists no http/);
  assert.equal(embedded({ text: 'https://a.example is <b>down</b>' }).url, undefined);
  assert.throws(() => embedded({ mimeType: 'image/png', blob: 'AA==' }), /image\/png/);
  assert.throws(() => embedded({ blob: '!' }), /neither text nor/);
});

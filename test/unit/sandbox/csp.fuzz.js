import assert from 'node:assert/strict';
import fc from 'fast-check';
import { contentSecurityPolicy, grant } from '../../../src/sandbox/grant.js';
import { fuzz, mutationsOf, textOf } from '../../support/fuzz.js';

const KINDS = ['connectDomains', 'resourceDomains', 'frameDomains', 'baseUriDomains'];
const directivesOf = (policy) => policy.split('; ').map((directive) => directive.split(' ')[0]);
const DIRECTIVES = directivesOf(contentSecurityPolicy(grant({})));

const source = fc
  .tuple(
    fc.constantFrom('https://', 'http://', 'WSS://', 'data:', ''),
    fc.constantFrom('a.test', '*.a.test', 'b.a.test', 'ba.test', '*.test', '*'),
    textOf([':443', ':8', '/', '/x', '/x/', ';', ' ', ',', "'self'", '\n', '"', '>', '*', '@'], 2),
  )
  .map((parts) => parts.join(''));
const domains = fc.record(Object.fromEntries(KINDS.map((kind) => [kind, fc.array(source)])));

fuzz(
  'a declared source adds no directive, keyword or bare wildcard',
  fc.property(domains, (csp) => {
    const granted = grant({ csp });
    assert.deepEqual(directivesOf(contentSecurityPolicy(granted)), DIRECTIVES);
    for (const one of Object.values(granted.csp).flat()) {
      assert.match(one, /^(https?|wss?):\/\/(\*\.[\w-]+\.)?[\w.-]+[^\s;,'"<>*]*$/i);
    }
  }),
);

fuzz(
  'the rules of a page only take away, and applying them twice changes nothing',
  fc.property(domains, domains, (csp, allowed) => {
    const once = grant({ csp }, { csp: allowed }).csp;
    assert.deepEqual(grant({ csp: once }, { csp: allowed }).csp, once);
    assert.deepEqual(grant({ csp: once }, { csp }).csp, once);
  }),
);

fuzz(
  'a declaration of any shape gives a policy',
  fc.property(
    mutationsOf({ connectDomains: ['https://a.test'], frameDomains: ['https://*.a.test/x/'] }),
    fc.jsonValue(),
    (csp, permissions) => {
      const policy = contentSecurityPolicy(grant({ csp, permissions }));
      assert.deepEqual(directivesOf(policy), DIRECTIVES);
    },
  ),
);

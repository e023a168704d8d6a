import { z } from 'zod';
import type { OAuthOptions } from '../../mcp/oauth/types.js';
import { either, reject, text } from './values.js';

const scopes = z.union([z.string(), z.array(text)]).optional();

/** Not strict: other MCP clients keep settings of their own here, such as `callbackPort`. */
const options = z
  .object({
    enabled: z.boolean().optional(),
    clientId: text.optional(),
    clientSecret: text.optional(),
    clientMetadataUrl: z.url({ protocol: /^https$/, error: 'must be an https URL' }).optional(),
    scope: scopes,
    scopes,
    redirectUri: z.url({ protocol: /^https?$/, error: 'must be an http or https URL' }).optional(),
  })
  .transform(({ enabled, scope, scopes, ...client }, context): OAuthOptions | false => {
    if (client.clientSecret && !client.clientId) {
      return reject(context, 'needs a "clientId"', 'clientSecret');
    }
    const joined = [scope ?? scopes ?? []].flat().join(' ');
    return enabled !== false && { ...client, ...(joined && { scope: joined }) };
  });

/** The `oauth` of an MCP server. */
export const oauth = either<OAuthOptions | false>((value) =>
  typeof value === 'boolean' ? z.boolean().transform((on) => on && {}) : options,
);

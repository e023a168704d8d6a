import type { AppCall, AppHost } from '../../apps/types.js';
import { resourceUriOf } from '../../mcp/app-metadata.js';
import { checkSize, embeddedTemplate } from '../../mcp/app-template.js';
import type { AppTemplate } from '../../mcp/types.js';

/** A call's template: from its result if the tool declares none, and otherwise from its server. */
export async function templateOf(
  apps: AppHost,
  { server, tool, resourceUri, result }: AppCall,
  maxBytes: number,
): Promise<AppTemplate> {
  const embedded = resourceUriOf(tool) === undefined && embeddedTemplate(result, resourceUri);
  if (embedded) {
    checkSize(resourceUri, embedded, maxBytes);
    return embedded;
  }
  const template = await apps.sidecar.template(server, resourceUri, maxBytes);
  // ChatGPT gives `window.openai` to the template of such a tool, whatever its MIME type.
  const isWidget = tool._meta?.['openai/outputTemplate'] === resourceUri;
  return isWidget ? { ...template, dialect: 'openai' } : template;
}

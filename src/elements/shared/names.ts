/** `mcp__crm__find_contact`, as Claude names an MCP tool, becomes "crm: find contact". */
export function toolTitle(title: string): string {
  const [, server, tool] = /^mcp__(\S+?)__(\S+)$/.exec(title) ?? [];
  return tool ? `${server}: ${tool.replace(/_+/g, ' ')}` : title;
}

/** Undoes percent-encoding. A bare `%` is part of the name. */
export function decodePath(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The last segment of a URI or a path. Only a URI is percent-encoded. */
export function baseName(uri: string): string {
  const isUri = /^[a-z][a-z\d+.-]+:/i.test(uri);
  const name = (isUri ? uri.split(/[?#]/, 1)[0]! : uri).split(/[\\/]/).findLast(Boolean) ?? uri;
  return isUri ? decodePath(name) : name;
}

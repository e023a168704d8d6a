// The MCP SDK's JSON Schema validator joins `location.origin` and `location.pathname` as it loads.
// In a Worker from a `blob:` URL the result is not a URL, so the import would throw.
if (location.protocol === 'blob:' && location.origin !== 'null') {
  Object.defineProperty(self, 'location', { value: new URL(location.origin) });
}

export {};

// The sandbox proxy that @mcp-ui/client leaves to its host, at its smallest.
const app = document.createElement('iframe');
app.sandbox = 'allow-scripts allow-same-origin allow-forms';
app.style.cssText = 'width: 100%; height: 100vh; border: 0';

addEventListener('message', ({ source, data }) => {
  if (source !== parent) parent.postMessage(data, '*');
  else if (data.method !== 'ui/notifications/sandbox-resource-ready')
    app.contentWindow.postMessage(data, '*');
  else document.body.append(Object.assign(app, { srcdoc: data.params.html }));
});
parent.postMessage(
  { jsonrpc: '2.0', method: 'ui/notifications/sandbox-proxy-ready', params: {} },
  '*',
);

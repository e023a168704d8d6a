// A CopilotRuntime in front of the gateway, so that the gateway's token stays on your server.
import { HttpAgent } from '@ag-ui/client';
import { CopilotRuntime, InMemoryAgentRunner } from '@copilotkit/runtime/v2';
import { createCopilotNodeListener } from '@copilotkit/runtime/v2/node';

/**
 * CopilotKit's runner allows a thread one run at a time, and an App's request is sent as a run. The
 * gateway answers those beside the thread's own run, so they go straight to it.
 */
export class AppRunner extends InMemoryAgentRunner {
  run(request) {
    const { agent, input } = request;
    return input.forwardedProps?.__proxiedMCPRequest ? agent.run(input) : super.run(request);
  }
}

/** A Node request listener for /api/copilotkit. It checks no one: put your site's sign-in in front. */
export function copilotListener({ url, token }, runner = new AppRunner()) {
  const agent = new HttpAgent({
    url: `${url}/ag-ui`,
    headers: { Authorization: `Bearer ${token}` },
  });
  const runtime = new CopilotRuntime({ agents: { default: agent }, runner });
  return createCopilotNodeListener({ runtime, basePath: '/api/copilotkit' });
}

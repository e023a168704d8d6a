import type { ProblemError } from '../../transport/problem.js';
import { VERSION } from '../../transport/version.js';
import type { GatewayConfig } from '../config/types.js';
import type { Gateway } from '../gateway.js';
import { readInvocation, USAGE } from './arguments.js';
import { serve } from './serve.js';

type Running = Partial<Pick<Gateway, 'close'>> | undefined;

export interface Programs {
  createGateway(config: GatewayConfig): Gateway;
  runDemo(config: GatewayConfig): Promise<Running>;
}

export async function main(argv: string[], programs: Programs): Promise<void> {
  try {
    const { command, config } = await readInvocation(argv);
    if (command === 'help') console.log(USAGE);
    else if (command === 'version') console.log(VERSION);
    else if (command === 'demo') closeOnSignals(await programs.runDemo(config));
    else if (command === 'import') {
      const { importDataDir } = await import('./import.js');
      process.exitCode = (await importDataDir(config)) ? 0 : 1;
    } else if (command === 'doctor') {
      const { doctor } = await import('./doctor.js');
      process.exitCode = (await doctor(config)) ? 0 : 1;
    } else {
      const gateway = programs.createGateway(config);
      closeOnSignals(gateway);
      await serve(gateway, config);
    }
  } catch (error) {
    // The demo is built apart, so its errors are not of our class.
    const { problem } = Object(error) as Partial<ProblemError>;
    if (!problem) throw error;
    console.error(`acp-elements: ${problem.message}\n${problem.remedy}`);
    process.exitCode = problem.code === 'bad-usage' ? 2 : 1;
  }
}

/** A second signal does not cut this short: npm passes on the one that the terminal has sent too. */
function closeOnSignals(running: Running): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(
      signal,
      () => void Promise.resolve(running?.close?.()).finally(() => process.exit()),
    );
  }
}

export { createMockAgent, type MockAgentOptions, type MockScript } from '../testing/mock-agent.js';
export type { MockToolCall, MockToolResult, MockTurn, Pace } from '../testing/mock-turn.js';

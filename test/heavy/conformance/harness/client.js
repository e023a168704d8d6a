// The command that the suite starts for each client scenario. It hands the scenario to the test's
// process, which has the product loaded: `client.js HARNESS_URL SERVER_URL`.
const [harness, url] = process.argv.slice(2);
const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;
const body = JSON.stringify({ scenario, url, context: JSON.parse(context) });
await (await fetch(harness, { method: 'POST', body })).text();

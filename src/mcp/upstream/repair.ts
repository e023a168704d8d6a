// The SDK's `Client`, and each agent's, rejects a whole result for one wrong field.
import { isSpecType } from '@modelcontextprotocol/client';
import { asItems, asJson, isJson, type Json } from '../protocol.js';
import { hasValidHeaders, HEADER_KEY } from './param-headers.js';

const CACHEABLE = /\/(list|read)$/;
/** The keywords of JSON Schema for which null is a value. */
const DATA_KEYWORDS = ['const', 'default', 'enum', 'examples'];

export interface RepairContext {
  /** The connection speaks MCP 2026-07-28 or later. */
  modern: boolean;
  http: boolean;
  warn(message: string): void;
}

/** Serializers in many languages write null for an optional field that is absent. */
const withoutNulls = (fields: unknown): Json =>
  Object.fromEntries(Object.entries(asJson(fields)).filter(([, value]) => value !== null));

export function repairResult(method: string, given: Json, context: RepairContext): Json {
  const result = withoutNulls(given);
  if (!isJson(result._meta)) delete result._meta;
  if (method === 'initialize') {
    const { name = '', version = '' } = withoutNulls(result.serverInfo);
    const required = { name: String(name), version: String(version) };
    const whole = { ...withoutNulls(result.serverInfo), ...required };
    result.serverInfo = isSpecType.Implementation(whole) ? whole : required;
    result.capabilities = JSON.parse(JSON.stringify(asJson(result.capabilities), dropNull));
  }
  if (method === 'tools/list') {
    result.tools = [result.tools ?? []].flat().flatMap((tool) => repairTool(tool, context) ?? []);
  }
  for (const list of ['resources', 'resourceTemplates', 'prompts']) {
    if (method.endsWith('/list') && list in result) {
      result[list] = asItems(result[list]).map(withoutNulls);
    }
  }
  if (!context.modern) return result;
  return {
    resultType: 'complete',
    ...(method === 'tools/call' && { content: [] }),
    ...(CACHEABLE.test(method) && { ttlMs: 0, cacheScope: 'private' }),
    ...result,
  };
}

const dropNull = (_: string, value: unknown): unknown => value ?? undefined;

/** Undefined if it has to be left out. */
function repairTool(given: unknown, { modern, http, warn }: RepairContext): Json | undefined {
  const { name, inputSchema, outputSchema, annotations, ...rest } = withoutNulls(given);
  if (typeof name !== 'string' || name === '') return void warn('A tool with no name is left out.');
  const about = `The tool “${name.slice(0, 100)}”`;
  const validHeaders = hasValidHeaders(asJson(inputSchema));
  // Elsewhere the mark has no effect on the server, but agents would still drop the tool for it.
  if (!validHeaders && modern && http) {
    return void warn(`${about} is left out: its ${HEADER_KEY} is not valid.`);
  }
  const schema = { ...repairSchema(inputSchema, validHeaders), type: 'object' };
  const required = { name, inputSchema: schema };
  const tool: Json = {
    ...required,
    ...rest,
    ...(isJson(outputSchema) && { outputSchema: repairSchema(outputSchema, true) }),
    ...(isJson(annotations) && { annotations: withoutNulls(annotations) }),
  };
  if (JSON.stringify(inputSchema) !== JSON.stringify(schema)) {
    warn(`${about} has an inputSchema that is not valid, and was corrected.`);
  }
  if (isSpecType.Tool(tool)) return tool;
  if (!isSpecType.Tool(required))
    return void warn(`${about} is left out: its inputSchema is not valid.`);
  for (const [field, value] of Object.entries(tool)) {
    if (isSpecType.Tool({ ...required, [field]: value })) continue;
    delete tool[field];
    warn(`${about} has a field “${field}” that is not valid, and is offered without it.`);
  }
  return tool;
}

function repairSchema(given: unknown, keepHeaders: boolean): Json {
  const clean = (node: unknown): unknown => {
    if (Array.isArray(node)) return node.map(clean);
    if (!isJson(node)) return node;
    const entries = Object.entries(node).flatMap(([key, value]) => {
      if (DATA_KEYWORDS.includes(key)) return [[key, value]];
      return value === null || (key === HEADER_KEY && !keepHeaders) ? [] : [[key, clean(value)]];
    });
    return Object.fromEntries(entries);
  };
  const schema = clean(asJson(given)) as Json;
  const { properties, required } = schema;
  if (!Array.isArray(required)) delete schema.required;
  else schema.required = required.filter((name) => typeof name === 'string');
  if (properties === undefined) return schema;
  // Agents take only objects here, although JSON Schema allows `true`.
  const entries = Object.entries(asJson(properties)).map(([name, one]) => [name, asJson(one)]);
  return { ...schema, properties: Object.fromEntries(entries) };
}

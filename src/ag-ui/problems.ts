export { problem } from '../gateway/http/problems.js';

// A module of its own, so that the table of names loads only for text that uses one.
export { decodeHTMLStrict } from 'entities/decode';

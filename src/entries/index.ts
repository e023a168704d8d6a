import { defineElements } from '../elements/define.js';

export * from './elements.js';

defineElements();

import { LitElement } from 'lit';

export class AcpSession extends LitElement {}

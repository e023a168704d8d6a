import { LitElement } from 'lit';

export class AcpDevtools extends LitElement {}

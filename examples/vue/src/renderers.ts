import type { Renderers } from 'acp-elements';
import { defineCustomElement } from 'vue';
import ForecastCard from './ForecastCard.vue';

// As a custom element, the component is unmounted when its card leaves the page.
const Forecast = defineCustomElement(ForecastCard, { shadowRoot: false });
customElements.define('forecast-card', Forecast);

export const renderers: Renderers = {
  tool(call, previous) {
    if (call.name !== 'get_forecast' || call.status === 'failed') return;
    return Object.assign(previous ?? new Forecast(), { call });
  },
};

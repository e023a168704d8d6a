// In the environment rather than the arguments, which every user of the machine can list.
export const SHIM_URL = 'ACP_ELEMENTS_TUNNEL_URL';
export const SHIM_AUTHORIZATION = 'ACP_ELEMENTS_TUNNEL_AUTHORIZATION';

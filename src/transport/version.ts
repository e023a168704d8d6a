/** The package's version, as it is told to agents, servers and Apps. A test keeps it current. */
export const VERSION = '0.1.0';

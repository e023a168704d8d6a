// One file, so that the sources compile once.
import './unsent.js';
import './users.js';
import './history.js';
import './early-start.js';

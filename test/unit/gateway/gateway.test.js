// One process for all of these, because compiling the gateway costs more than most of them do.
import './access.js';
import './config.js';
import './continuity.js';
import './faults.js';
import './files.js';
import './fork.js';
import './guests.js';
import './isolation.js';
import './journal.js';
import './limits.js';
import './operator.js';
import './policy.js';
import './relay.js';
import './status.js';
import './unattended.js';
import './wire.js';
import './work-queues.js';

import { GUEST } from '../../transport/extensions.js';
import type { ClientHello } from '../../transport/extensions.js';
import { ProblemError } from '../../transport/problem.js';
import type { User } from '../core.js';
import { publicProblem } from '../http/respond.js';
import type { Guests } from './guests.js';
import { gatewayFull, guestExpired, guestStandby } from './problems.js';

interface GuestPage {
  readonly peer: { notify(method: string, params: object): void };
  dismiss(reason: ProblemError): void;
}

/** Comes before a guest's `initialize`. Rejects, and closes the socket, unless an agent should start. */
export async function greetGuest(
  { guests, connections }: { guests?: Guests; connections: { hasRoomFor(guest: User): boolean } },
  user: User,
  page: GuestPage,
  standby: ClientHello['standby'],
): Promise<void> {
  try {
    if (standby === 'always') throw connections.hasRoomFor(user) ? guestStandby() : gatewayFull();
    if (standby === 'resume' && guests?.isNewcomer(user)) throw guestExpired();
    const token = await guests?.enter(user);
    if (token) page.peer.notify(GUEST, { token });
  } catch (error) {
    const reason = new ProblemError(publicProblem(error));
    setImmediate(() => page.dismiss(reason));
    throw reason;
  }
}

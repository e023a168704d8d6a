import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';

const ALGORITHM = 'aes-256-gcm';
const [IV_BYTES, TAG_BYTES] = [12, 16];

/** Encrypts JSON values. Each is bound to a `context`, so that it cannot be moved to another. */
export class Cipher {
  readonly #key: Buffer;

  constructor(secret: string) {
    this.#key = Buffer.from(hkdfSync('sha256', secret, '', 'acp-elements sign-ins', 32));
  }

  /** The base64url of IV, ciphertext and tag. */
  encrypt(value: unknown, context: string): string {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(ALGORITHM, this.#key, iv).setAAD(Buffer.from(context));
    const body = [cipher.update(JSON.stringify(value)), cipher.final()];
    return Buffer.concat([iv, ...body, cipher.getAuthTag()]).toString('base64url');
  }

  /** Undefined if the text is damaged, or of another key or context. */
  decrypt(text: string, context: string): unknown {
    try {
      const bytes = Buffer.from(text, 'base64url');
      const options = { authTagLength: TAG_BYTES };
      const decipher = createDecipheriv(ALGORITHM, this.#key, bytes.subarray(0, IV_BYTES), options)
        .setAAD(Buffer.from(context))
        .setAuthTag(bytes.subarray(-TAG_BYTES));
      const body = [decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()];
      return JSON.parse(Buffer.concat(body).toString());
    } catch {
      return undefined;
    }
  }
}

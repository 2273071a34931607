const TIMEOUT_MS = 10_000;
const LONGEST_WAIT_MS = 3_600_000;

export interface Undelivered {
  /** Never holds the URL, which is a secret. */
  why: string;
  retryAfterMs: number;
}

export function isWebUrl(text: string): boolean {
  const url = URL.parse(text);
  return url !== null && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}

/** Undefined once the webhook has taken the message. */
export async function post(url: string, message: object): Promise<Undelivered | undefined> {
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(message),
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    if (response.ok) return undefined;
    const retryAfterMs = delayOf(response.headers.get('retry-after') ?? '');
    return { why: `the webhook answered ${response.status}`, retryAfterMs };
  } catch (error) {
    const { name, cause } = error as { name: string; cause?: { code?: string } };
    return { why: `the webhook cannot be reached (${cause?.code ?? name})`, retryAfterMs: 0 };
  }
}

/** Seconds or a date (RFC 9110, section 10.2.3). */
function delayOf(header: string): number {
  const delayMs = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Math.min(delayMs || 0, LONGEST_WAIT_MS);
}

const DECIMALS = 6;
const ONE = 1_000_000n;

/** Writes millionths as a plain decimal: 19990000n is `19.99`. */
export function formatAmount(millionths: bigint): string {
  if (millionths < 0n) return `-${formatAmount(-millionths)}`;
  const fraction = String(millionths % ONE)
    .padStart(DECIMALS, '0')
    .replace(/0+$/, '');
  return fraction === '' ? `${millionths / ONE}` : `${millionths / ONE}.${fraction}`;
}

/**
 * Rounds a finite, non-negative amount up to millionths. It works on the decimal digits, since
 * multiplying would charge 8.13 as 8.130001.
 */
export function toMillionths(amount: number | bigint): bigint {
  if (typeof amount === 'bigint') return amount * ONE;
  const [mantissa = '', exponent] = amount.toExponential().split('e');
  const digits = mantissa.replace('.', '');
  const shift = Number(exponent) - (digits.length - 1) + DECIMALS;
  const scale = 10n ** BigInt(Math.abs(shift));
  return shift >= 0 ? BigInt(digits) * scale : (BigInt(digits) + scale - 1n) / scale;
}

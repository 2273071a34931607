import * as z from 'zod';

const EXPECTED = 'must be a time with its zone, such as 2027-01-02T08:00:00Z';

/** RFC 3339, as milliseconds. A guess at a missing zone could move an action into or out of a window. */
export const zonedTime = z
  .string(EXPECTED)
  .transform((text) =>
    text
      .trim()
      .replace(' ', 'T')
      .replace(/([+-]\d\d)(\d\d)$/, '$1:$2'),
  )
  .pipe(z.iso.datetime({ offset: true, error: EXPECTED }))
  .transform(Date.parse);

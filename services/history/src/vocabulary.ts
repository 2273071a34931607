import type { ClickHouse } from './clickhouse.ts';

/** ClickHouse's own categories of the functions that compute on their arguments alone. */
const CATEGORIES = new Set([
  ...['Aggregate Functions', 'Arithmetic', 'Arrays', 'Bit', 'Comparison', 'Conditional'],
  ...['Dates and Times', 'Encoding', 'Hash', 'IP Address', 'JSON', 'Logical', 'Map'],
  ...['Mathematical', 'Null', 'Rounding', 'String', 'String Replacement', 'String Search'],
  ...['String Splitting', 'Time Window', 'Tuple', 'Type Conversion', 'URL', 'UUID'],
]);

/** Syntax that parses as a function, and the useful few of a category that also holds `file`. */
const OTHERS = [
  ...['lambda', 'exists', 'grouping', 'bar', 'transform', 'toTypeName', 'formatReadableSize'],
  ...['formatReadableQuantity', 'formatReadableTimeDelta'],
];

/** Likely names of columns. As functions they take no argument, and so cannot stand for a lambda. */
const COLUMN_NAMES = ['revision', 'version', 'user', 'database', 'hostname', 'uptime'];

const COMBINATORS = /(if|array|map|foreach|distinct|ordefault|ornull|argmin|argmax)$/;

/** The names that a query may use, and those that it may not, all in lower case. */
export class Vocabulary {
  private constructor(
    private readonly functions: Set<string>,
    private readonly others: Set<string>,
    private readonly aggregates: Set<string>,
    private readonly databases: string[],
  ) {}

  static async of(clickhouse: ClickHouse): Promise<Vocabulary> {
    const known = await clickhouse.rows<[string, string, string, number, number]>(
      `SELECT lower(name), lower(alias_to), categories, is_aggregate,
        origin = 'System' AND lower(name) NOT IN (SELECT lower(name) FROM system.table_functions)
      FROM system.functions`,
    );
    const plain = known.filter(([, , , , isPlain]) => isPlain);
    const functions = new Set(OTHERS.map((name) => name.toLowerCase()));
    for (const [name, , category] of plain) if (CATEGORIES.has(category)) functions.add(name);
    for (const [name, aliasTo] of plain) if (functions.has(aliasTo)) functions.add(name);
    const others = known.flatMap(([name]) =>
      functions.has(name) || COLUMN_NAMES.includes(name) ? [] : name,
    );
    const aggregates = plain.flatMap(([name, , , isAggregate]) => (isAggregate ? name : []));
    const databases = await clickhouse.rows<[string]>('SELECT lower(name) FROM system.databases');
    return new Vocabulary(functions, new Set(others), new Set(aggregates), [
      'system',
      ...databases.flat(),
    ]);
  }

  hasFunction(name: string): boolean {
    let stem = name.toLowerCase();
    if (this.functions.has(stem)) return true;
    while (!this.aggregates.has(stem) && COMBINATORS.test(stem))
      stem = stem.replace(COMBINATORS, '');
    return this.aggregates.has(stem);
  }

  /** In place of a lambda, what parses as a column can name a function: `arrayMap(file, …)`. */
  namesOtherFunction(identifier: string): boolean {
    return this.others.has(identifier.toLowerCase());
  }

  /** After IN, what parses as a column can name a table. */
  startsWithDatabase(identifier: string): boolean {
    return this.databases.some((name) => identifier.toLowerCase().startsWith(`${name}.`));
  }
}

import { Refusal } from '@aegis/protocol';
import { literal, type ClickHouse } from './clickhouse.ts';
import type { Vocabulary } from './vocabulary.ts';

/** Left out: `Set`, which is a SETTINGS clause, and APPLY, whose function the tree does not show. */
const NODES = new Set([
  ...['SelectWithUnionQuery', 'SelectIntersectExceptQuery', 'SelectQuery', 'Subquery'],
  ...['WithElement', 'ExpressionList', 'Function', 'Identifier', 'Literal', 'Asterisk'],
  ...['QualifiedAsterisk', 'ColumnsTransformerList', 'ColumnsExceptTransformer'],
  ...['TablesInSelectQuery', 'TablesInSelectQueryElement', 'TableExpression', 'TableIdentifier'],
  ...['TableJoin', 'ArrayJoin', 'OrderByElement', 'WindowListElement', 'WindowDefinition'],
]);

const SYNTAX_ERROR = '62';
const QUOTED = /'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`/gs;

/**
 * The query as ClickHouse spells it, if ClickHouse's own parse shows one SELECT of this database's tables.
 * @throws Refusal, or ClickHouse's error for a query that does not parse
 */
export async function checkedSelect(
  clickhouse: ClickHouse,
  vocabulary: Vocabulary,
  query: string,
): Promise<string> {
  // This runs nothing, drops comments, and refuses a second statement.
  const [[select] = ['']] = await clickhouse.rows<[string]>(
    `SELECT formatQuerySingleLine(${literal(query)})`,
  );
  if (!/^\(*(SELECT|WITH) /.test(select)) throw forbidden('another kind of statement');
  // The tree is printed a node to a line, with names as they are.
  if (select.match(QUOTED)?.some((text) => text.startsWith('`') && text.includes('\\')))
    throw forbidden('a name with a control character or a backslash');
  // A subquery's grammar has no INTO OUTFILE and no FORMAT.
  const tree = await clickhouse
    .rows<[string]>(`EXPLAIN AST SELECT * FROM (${select})`)
    .catch((error: unknown) => {
      const isSyntax = (error as { code?: string }).code === SYNTAX_ERROR;
      throw isSyntax ? forbidden('INTO OUTFILE or FORMAT') : error;
    });
  let previous = '';
  for (const [line] of tree) {
    const [kind = '', name = ''] = line.trimStart().split(' ');
    const problem = problemWith(vocabulary, previous, kind, name);
    if (problem) throw forbidden(problem);
    previous = kind;
  }
  return select;
}

function problemWith(
  vocabulary: Vocabulary,
  previous: string,
  kind: string,
  name: string,
): string | undefined {
  if (!NODES.has(kind)) return kind === 'Set' ? 'SETTINGS' : `this syntax (${kind})`;
  if (previous === 'TableExpression' && kind === 'Function') return `the table function ${name}`;
  if (kind === 'Function' && !vocabulary.hasFunction(name)) return `the function ${name}`;
  if (kind === 'Identifier' && vocabulary.namesOtherFunction(name))
    return `the function ${name}, nor a column of that name`;
  const isForeign =
    kind === 'TableIdentifier'
      ? !/^\w+$/.test(name)
      : kind === 'Identifier' && vocabulary.startsWithDatabase(name);
  return isForeign ? `the table ${name}` : undefined;
}

function forbidden(what: string): Refusal {
  return new Refusal(
    'malformed',
    `a query is one SELECT of the history's own tables, and may not use ${what.slice(0, 200).toWellFormed()}`,
  );
}

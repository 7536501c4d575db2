import type { Completion, CompletionSource } from "@codemirror/autocomplete";
import { schemaCompletionSource, SQLDialect, type SQLNamespace } from "@codemirror/lang-sql";
import type { Extension } from "@codemirror/state";

import type { Catalog } from "../client/connection";
import type { Fields } from "../client/result";
import type { Context } from "../client/session";
import { identifier, nameAt, statementsOf, tokensOf } from "../client/sql";

export const DIALECT = SQLDialect.define({
  keywords:
    `select from where group by having order asc desc nulls first last limit offset distinct all as on using
    join inner left right full outer cross lateral natural asof union except minus intersect with recursive qualify over
    partition rows range between preceding following unbounded current and or not in is like ilike rlike exists any
    case when then else end cast try_cast pivot unpivot sample at before changes insert into values update set unset
    delete merge matched truncate create replace alter drop undrop rename add column clone if table view materialized
    dynamic stream task pipe stage database schema warehouse role user function procedure sequence temporary transient
    primary foreign key references unique default cluster comment grant revoke to use show describe explain analyze
    begin commit rollback declare return returns call execute copy put get list remove resume suspend refresh`.replace(
      /\s+/g,
      " ",
    ),
  types:
    `number decimal numeric int integer bigint float double real varchar string text char binary boolean date time
    timestamp timestamp_ntz timestamp_ltz timestamp_tz variant object array`.replace(/\s+/g, " "),
  backslashEscapes: true,
  doubleDollarQuotedStrings: true,
  caseInsensitiveIdentifiers: true,
});

/** A name as it would be typed. */
function typed(name: string, type: string, detail?: string): Completion {
  return /^[A-Z_][A-Z0-9_$]*$/.test(name)
    ? { label: name.toLowerCase(), type, detail }
    : { label: name, apply: identifier(name), type, detail };
}

function branch(self: Completion, children: SQLNamespace): [string, SQLNamespace] {
  return [self.label.replaceAll(".", "\\."), { self, children }];
}

/** Completes names from `catalog`. `columns` are rows of SHOW COLUMNS, for the current database. */
export function catalogCompletion(catalog: Catalog, columns: Fields[], context: Context): Extension {
  const byTable = Map.groupBy(columns, (row) =>
    identifier(row.database_name ?? "", row.schema_name ?? "", row.table_name ?? ""),
  );
  const columnsOf = (...table: string[]): Completion[] =>
    (byTable.get(identifier(...table)) ?? []).map((row) =>
      typed(row.column_name ?? "", "property", table[2]?.toLowerCase()),
    );
  const bySchema = Map.groupBy(catalog.relations, ({ database, schema }) => identifier(database, schema));
  const relationsIn = (database: string, schema: string): [string, SQLNamespace][] =>
    (bySchema.get(identifier(database, schema)) ?? []).map(({ name, kind }) =>
      branch(typed(name, "class", kind.toLowerCase()), columnsOf(database, schema, name)),
    );
  const schemasIn = (database: string): [string, SQLNamespace][] =>
    catalog.schemas
      .filter((schema) => schema.database === database)
      .map(({ name }) =>
        branch(typed(name, "namespace", "schema"), Object.fromEntries(relationsIn(database, name))),
      );
  const schema = Object.fromEntries([
    ...catalog.databases.map((name) =>
      branch(typed(name, "namespace", "database"), Object.fromEntries(schemasIn(name))),
    ),
    ...schemasIn(context.database),
    ...relationsIn(context.database, context.schema),
  ]);

  // The library offers a column only after its table's name and a dot.
  const bareColumns: CompletionSource = (asked) => {
    const word = asked.matchBefore(/[\w$.]*/);
    if (!word || word.text.includes(".") || (word.text === "" && !asked.explicit)) return null;
    const statement = statementsOf(asked.state.doc.toString()).findLast(({ from }) => from <= asked.pos);
    const tokens = tokensOf(statement?.text ?? "");
    const options = tokens.flatMap((_, i) => {
      const name = nameAt(tokens, i);
      return columnsOf(...[context.database, context.schema].slice(0, 3 - name.length), ...name);
    });
    return {
      from: word.from,
      options: options.map((option) => ({ ...option, boost: 1 })),
      validFor: /^[\w$]*$/,
    };
  };
  return [schemaCompletionSource({ dialect: DIALECT, schema }), bareColumns].map((autocomplete) =>
    DIALECT.language.data.of({ autocomplete }),
  );
}

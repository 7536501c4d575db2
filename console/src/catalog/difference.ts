import type { Fields, Result } from "../client/result";
import { type Session, SqlError } from "../client/session";
import { identifier, literal } from "../client/sql";

const NOT_TRACKED = "091913";

export interface Difference {
  /** The first column is "+" or "-". */
  rows: Result;
  /** Whether rows were matched by their identity, and not by their values. */
  isTracked: boolean;
}

/** The last instant of a row of TABLE_VERSIONS. Its first may be past the table's retention. */
function pointOf(version: Fields): string {
  return `timestamp => to_timestamp_ltz(${(version.current_until ?? "").replace(".", "")}, 9)`;
}

/** The rows that differ between two versions of `table`, which is a name in SQL. */
export async function readDifference(
  session: Session,
  table: string,
  from: Fields,
  to: Fields,
): Promise<Difference> {
  const names = (await session.records(`describe table ${table}`)).map(({ name = "" }) => identifier(name));
  const columns = names.join(", ");
  try {
    const rows = await session.run(
      `select iff(metadata$action = 'INSERT', '+', '-') as "±", ${columns}
       from ${table} changes(information => default) at(${pointOf(from)}) end(${pointOf(to)})
       order by metadata$row_id, metadata$action`,
    );
    return { rows, isTracked: true };
  } catch (error) {
    if (!(error instanceof SqlError && error.code === NOT_TRACKED)) throw error;
  }
  // Numbering equal rows makes a second copy count as a change.
  const numbered = (version: Fields): string =>
    `select ${columns}, row_number() over (partition by ${columns} order by null) from ${table} at(${pointOf(version)})`;
  const only = (sign: string, here: string, there: string): string =>
    `select ${literal(sign)} as "±", ${columns} from (select * from ${here} except select * from ${there})`;
  const rows = await session.run(
    `with "-" as (${numbered(from)}), "+" as (${numbered(to)})
     ${only("-", '"-"', '"+"')} union all ${only("+", '"+"', '"-"')} order by 2, 1 desc`,
  );
  return { rows, isTracked: false };
}

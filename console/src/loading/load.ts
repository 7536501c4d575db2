import { randomId, type Session } from "../client/session";
import { identifier, literal } from "../client/sql";

const delimited = (by: string): string =>
  `type = csv field_delimiter = '${by}' parse_header = true field_optionally_enclosed_by = '"' escape_unenclosed_field = none skip_blank_lines = true`;

export const FORMATS = {
  "CSV, with commas": delimited(","),
  "CSV, with semicolons": delimited(";"),
  "CSV, with tabs": delimited("\\t"),
  "CSV, with bars": delimited("|"),
  JSON: "type = json strip_outer_array = true",
  Parquet: "type = parquet",
};

export type Format = keyof typeof FORMATS;

export async function guessFormat(file: File): Promise<Format> {
  const start = await file.slice(0, 4096).text();
  if (start.startsWith("PAR1")) return "Parquet";
  if (/\.(nd)?jsonl?(\.\w+)?$/i.test(file.name) || /^\s*[[{]/.test(start)) return "JSON";
  if (/\.tsv(\.\w+)?$/i.test(file.name)) return "CSV, with tabs";
  const header = /\.(gz|zst|bz2)$/i.test(file.name)
    ? ""
    : (start.replace(/"[^"]*"/g, "").split("\n")[0] ?? "");
  const signs = { ",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars" } as const;
  const [commonest] = Object.entries(signs).toSorted(
    ([a], [b]) => header.split(b).length - header.split(a).length,
  );
  return `CSV, with ${commonest?.[1] ?? "commas"}`;
}

/** A name that needs no quotes. */
export function tableNameFor(file: File): string {
  return file.name
    .replace(/(?<=.)\..*/, "")
    .toUpperCase()
    .replace(/\W+/g, "_")
    .replace(/^\d/, "_$&");
}

export interface LoadRequest {
  file: File;
  format: Format;
  database: string;
  isNewDatabase: boolean;
  schema: string;
  table: string;
  onStep: (step: string) => void;
}

/** Makes a table of the file, or else fails and makes none. */
export async function loadFile(session: Session, request: LoadRequest): Promise<void> {
  const { file, database, schema, onStep } = request;
  const id = randomId();
  const staged = `@~/firn_console/${id}/`;
  const format = identifier(database, schema, id);
  const table = identifier(database, schema, request.table);
  const undo: string[] = [];
  const tidy = [`remove ${staged}`, `drop file format if exists ${format}`];
  try {
    if (request.isNewDatabase) await session.run(`create database if not exists ${identifier(database)}`);
    await session.run(`create temporary file format ${format} ${FORMATS[request.format]}`);
    onStep("Uploading");
    const name = file.name.replace(/[^\w.-]/g, "_");
    await session.run(`put ${literal(`file://${name}`)} ${staged} auto_compress = false`, {
      open: () => file,
    });

    onStep("Finding the columns");
    const columns = await session.records(
      `select column_name, type from table(infer_schema(location => ${literal(staged)},
       file_format => ${literal(format)}, ignore_case => true)) order by order_id`,
    );
    if (columns.length === 0) throw new Error(`${file.name} has no columns.`);
    // Numbers get every digit, for the rows that come later.
    const definitions = columns.map(
      ({ column_name = "", type = "" }) =>
        `${identifier(column_name)} ${type.replace(/^NUMBER\(\d+/, "NUMBER(38")}`,
    );
    await session.run(`create table ${table} (${definitions.join(", ")})`);
    undo.push(`drop table ${table}`);

    onStep("Loading");
    await session.run(
      `copy into ${table} from ${staged} file_format = (${FORMATS[request.format]}) match_by_column_name = case_insensitive`,
    );
    undo.pop();
  } finally {
    for (const statement of [...undo, ...tidy]) await session.run(statement).catch(() => undefined);
  }
}

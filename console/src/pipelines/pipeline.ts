import { millisOf } from "../client/cells";
import type { Relation } from "../client/connection";
import type { Fields } from "../client/result";
import type { Session } from "../client/session";
import { identifier, literal, nameAt, tokensOf } from "../client/sql";
import type { Fact } from "../parts/basics";
import { count, duration, moment, sentenceCase } from "../parts/format";
import type { Edge } from "../parts/Graph";

export interface Stage {
  id: string;
  /** As SQL spells it. */
  kind: string;
  /** Its database, schema and name. */
  path: string[];
  status?: string;
  /** One line on how far behind it is. */
  lag?: string;
  facts: Fact[];
  text?: string;
  /** Statements that the user may run on it. */
  actions?: Record<string, string>;
}

export interface Pipeline {
  stages: Stage[];
  edges: Edge[];
}

function pathOf(row: Fields): string[] {
  return [row.database_name ?? "", row.schema_name ?? "", row.name ?? ""];
}

/** A task may share its name with a table. The rest are spelled as SHOW STREAMS spells them. */
function placeOf(kind: string, path: string[]): Pick<Stage, "id" | "kind" | "path"> {
  return { id: (kind === "TASK" ? "task " : "") + path.join("."), kind, path };
}

function timeOf(cell: string | undefined): string | undefined {
  return cell && moment(millisOf(cell));
}

async function streamStage(session: Session, row: Fields): Promise<Stage> {
  const path = pathOf(row);
  const asked = `select system$stream_has_data(${literal(identifier(...path))}) as has_data`;
  // A role may see a stream that it may not read.
  const [answer] = row.stale === "true" ? [] : await session.records(asked).catch(() => []);
  const isBehind = answer?.has_data === "1";
  return {
    ...placeOf("STREAM", path),
    status: row.stale === "true" ? "STALE" : answer && (isBehind ? "PENDING" : "CURRENT"),
    lag: answer && (isBehind ? "Has changes to consume" : "Nothing to consume"),
    facts: [
      ["Mode", sentenceCase(row.mode ?? "")],
      ["Stale after", timeOf(row.stale_after)],
    ],
  };
}

function dynamicTableStage(row: Fields, now: number): Stage {
  const alter = `alter dynamic table ${identifier(...pathOf(row))}`;
  const behind = row.data_timestamp && duration(Math.max(0, now - millisOf(row.data_timestamp)));
  const toggle = row.scheduling_state === "SUSPENDED" ? "Resume" : "Suspend";
  return {
    ...placeOf("DYNAMIC TABLE", pathOf(row)),
    status: row.scheduling_state,
    lag: behind ? `${behind} behind · target ${row.target_lag?.toLowerCase() ?? ""}` : "Not yet refreshed",
    facts: [
      ["Lag", behind],
      ["Target lag", row.target_lag],
      ["Data as of", timeOf(row.data_timestamp)],
      ["Refresh mode", sentenceCase(row.refresh_mode ?? "")],
      ["Warehouse", row.warehouse],
      ["Rows", count(row.rows ?? 0)],
    ],
    text: row.text,
    actions: { Refresh: `${alter} refresh`, [toggle]: `${alter} ${toggle}` },
  };
}

function materializedViewStage(row: Fields): Stage {
  return {
    ...placeOf("MATERIALIZED VIEW", pathOf(row)),
    status: row.invalid === "true" ? "INVALID" : undefined,
    lag: `Stored rows are ${row.behind_by ?? ""} behind`,
    facts: [
      ["Refreshed", timeOf(row.refreshed_on)],
      ["Rows", count(row.rows ?? 0)],
    ],
    text: row.text,
  };
}

/** `runs` start with the newest. */
function taskStage(row: Fields, runs: Fields[], now: number): Stage {
  const name = identifier(...pathOf(row));
  const own = runs.filter((run) => identifier(...pathOf(run)) === name);
  const last = own.find((run) => run.completed_time);
  const toggle = row.state === "started" ? "Suspend" : "Resume";
  const ago = last && duration(Math.max(0, now - millisOf(last.completed_time ?? "")));
  return {
    ...placeOf("TASK", pathOf(row)),
    status: last?.state === "FAILED" ? last.state : row.state,
    lag: ago ? `${sentenceCase(last.state ?? "")} ${ago} ago` : "Has not run",
    facts: [
      ["Schedule", row.schedule],
      ["Warehouse", row.warehouse],
      ["Last run", timeOf(last?.completed_time)],
      ["Next run", timeOf(own.find((run) => run.state === "SCHEDULED")?.scheduled_time)],
      ["Error", last?.error_message],
    ],
    text: row.definition,
    actions: { "Run now": `execute task ${name}`, [toggle]: `alter task ${name} ${toggle}` },
  };
}

/** Arrows for the tables and streams that the stage's own SQL reads and writes. */
function edgesInText({ id, path, text }: Stage): Edge[] {
  const tokens = tokensOf(text ?? "");
  const word = (index: number): string => tokens[index]?.text.toUpperCase() ?? "";
  return tokens.flatMap((_, i) => {
    const name = nameAt(tokens, i + 1);
    const other = [...path.slice(0, 3 - name.length), ...name].join(".");
    if (["INTO", "UPDATE"].includes(word(i)) || word(i - 1) === "DELETE") return [{ from: id, to: other }];
    return ["FROM", "JOIN", "USING"].includes(word(i)) ? [{ from: other, to: id }] : [];
  });
}

export async function readPipeline(session: Session, relations: Relation[]): Promise<Pipeline> {
  const [streams, tasks, dynamicTables, views, runs, [clock]] = await Promise.all([
    session.records("show streams in account"),
    session.records("show tasks in account"),
    session.records("show dynamic tables in account"),
    session.records("show materialized views in account"),
    session.records(
      "select * from table(information_schema.task_history(result_limit => 1000)) order by scheduled_time desc",
    ),
    session.records("select current_timestamp() as now"),
  ]);
  const now = millisOf(clock?.now ?? "");
  const moving = [
    ...(await Promise.all(streams.map((row) => streamStage(session, row)))),
    ...tasks.map((row) => taskStage(row, runs, now)),
    ...dynamicTables.map((row) => dynamicTableStage(row, now)),
    ...views.map(materializedViewStage),
  ];
  const resting = relations.map(({ kind, database, schema, name, rows }): Stage => {
    const size = kind === "VIEW" ? undefined : count(rows ?? 0, "row");
    return { ...placeOf(kind, [database, schema, name]), lag: size, facts: [["Size", size]] };
  });
  const known = new Map([...resting, ...moving].map((stage) => [stage.id, stage]));

  const found: Edge[] = [
    ...streams.map((row) => ({ from: row.table_name ?? "", to: pathOf(row).join(".") })),
    ...tasks.flatMap((row) =>
      (JSON.parse(row.predecessors ?? "[]") as string[]).map((name) => ({
        from: placeOf("TASK", nameAt(tokensOf(name), 0)).id,
        to: placeOf("TASK", pathOf(row)).id,
      })),
    ),
    ...moving.flatMap(edgesInText),
  ].filter(({ from, to }) => from !== to && known.has(from) && known.has(to));
  const edges = [...new Map(found.map((edge) => [identifier(edge.from, edge.to), edge])).values()];
  const shown = new Set([...moving.map(({ id }) => id), ...edges.flatMap(({ from, to }) => [from, to])]);
  return { stages: [...known.values()].filter(({ id }) => shown.has(id)), edges };
}

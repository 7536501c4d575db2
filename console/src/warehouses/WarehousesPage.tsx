import { Pause, Play, Server } from "lucide-react";
import { type ReactNode, useCallback } from "react";

import { useWorkspace } from "../client/connection";
import type { Fields } from "../client/result";
import { identifier, literal } from "../client/sql";
import { Await, Empty, Facts, PageHeader, Problem, Status } from "../parts/basics";
import { count, duration } from "../parts/format";
import { useAction, useLoaded } from "../parts/hooks";
import "./warehouses.css";

/** Each has twice the workers of the one before. */
const SIZES = ["X-Small", "Small", "Medium", "Large", "X-Large", "2X-Large", "3X-Large", "4X-Large"];
const LOAD_MINUTES = 30;

const LOAD_QUERY = `
  select warehouse_name, floor(datediff(second, start_time, current_timestamp()) / 60) as minutes_ago,
         count(*) as statements, sum(execution_time) as millis
  from table(information_schema.query_history(dateadd(minute, -${LOAD_MINUTES}, current_timestamp()), result_limit => 10000))
  where warehouse_size is not null group by all`;

function Load({ minutes }: { minutes: Fields[] }): ReactNode {
  const busiest = Math.max(1, ...minutes.map((minute) => Number(minute.millis)));
  const total = minutes.reduce((sum, minute) => sum + Number(minute.statements), 0);
  return (
    <figure className="load">
      <div aria-hidden>
        {Array.from({ length: LOAD_MINUTES }, (_, ago) => {
          const minute = minutes.find((each) => Number(each.minutes_ago) === ago);
          return minute ? (
            <span
              key={ago}
              className="used"
              title={`${count(minute.statements ?? 0, "statement")}, ${duration(Number(minute.millis))}`}
              style={{ height: `${(100 * Number(minute.millis)) / busiest}%` }}
            />
          ) : (
            <span key={ago} />
          );
        })}
      </div>
      <figcaption className="dim">
        {count(total, "statement")} in the last {LOAD_MINUTES} minutes
      </figcaption>
    </figure>
  );
}

function WarehouseCard(props: { warehouse: Fields; minutes: Fields[]; onChange: () => void }): ReactNode {
  const { browse } = useWorkspace().connection;
  const { busy, error, start } = useAction();
  const {
    name = "",
    state = "",
    size = "",
    running,
    queued,
    actives,
    auto_suspend,
    comment,
  } = props.warehouse;
  const alter = (change: string): void =>
    start(() => browse.run(`alter warehouse ${identifier(name)} ${change}`).then(props.onChange));
  return (
    <section className="warehouse" aria-label={name}>
      <div className="row">
        <h2 className="clip" title={comment}>
          {name}
        </h2>
        <Status value={state} />
      </div>
      <Facts
        inline
        facts={[
          ["Workers", actives],
          ["Running", running],
          ["Queued", queued],
          ["Suspends after", auto_suspend ? duration(1000 * Number(auto_suspend)) : "Never"],
        ]}
      />
      <Load minutes={props.minutes} />
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          alter(`set warehouse_size = ${literal(new FormData(event.currentTarget).get("size") as string)}`);
        }}
      >
        <select key={size} name="size" aria-label="Size" defaultValue={size}>
          {[...new Set([...SIZES, size])].map((each, i) => (
            <option key={each} value={each}>
              {each}
              {i < SIZES.length && ` · ${count(2 ** i, "worker")}`}
            </option>
          ))}
        </select>
        <button disabled={busy}>Resize</button>
        <button
          type="button"
          className="push"
          disabled={busy}
          onClick={() => alter(state === "SUSPENDED" ? "resume" : "suspend")}
        >
          {state === "SUSPENDED" ? <Play /> : <Pause />} {state === "SUSPENDED" ? "Resume" : "Suspend"}
        </button>
      </form>
      <Problem error={error} />
    </section>
  );
}

export function WarehousesPage(): ReactNode {
  const { browse } = useWorkspace().connection;
  const warehouses = useLoaded(
    useCallback(() => browse.records("show warehouses"), [browse]),
    3000,
  );
  const load = useLoaded(
    useCallback(() => browse.records(LOAD_QUERY), [browse]),
    15_000,
  );
  return (
    <>
      <PageHeader title="Warehouses" />
      <Problem error={load.error} />
      <Await loaded={warehouses}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon={Server} title="This role sees no warehouse" />
          ) : (
            <div className="warehouses scrolls">
              {all.map((warehouse) => (
                <WarehouseCard
                  key={warehouse.name}
                  warehouse={warehouse}
                  minutes={load.value?.filter((minute) => minute.warehouse_name === warehouse.name) ?? []}
                  onChange={warehouses.reload}
                />
              ))}
            </div>
          )
        }
      </Await>
    </>
  );
}

import { Equal, GitCompareArrows } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";

import { millisOf } from "../client/cells";
import { useWorkspace } from "../client/connection";
import type { Fields } from "../client/result";
import { literal } from "../client/sql";
import { Await, Empty } from "../parts/basics";
import { count, moment } from "../parts/format";
import { Grid } from "../parts/Grid";
import { useLoaded } from "../parts/hooks";
import { readDifference } from "./difference";

const SHOWN = 500;
const CAUSES: Fields = { CREATE: "Created", CLONE: "Cloned", STATEMENT: "Written", UPKEEP: "Upkeep" };

function Comparison({ name, from, to }: { name: string; from: Fields; to: Fields }): ReactNode {
  const { browse } = useWorkspace().connection;
  const difference = useLoaded(
    useCallback(() => readDifference(browse, name, from, to), [browse, name, from, to]),
  );
  const growth = Number(to.row_count) - Number(from.row_count);
  return (
    <Await loaded={difference}>
      {({ rows, isTracked }) =>
        rows.total === 0 ? (
          <Empty icon={Equal} title="These versions have the same rows" />
        ) : (
          <>
            <div className="toolbar">
              <span className="status good">{count((rows.total + growth) / 2)} added</span>
              <span className="status bad">{count((rows.total - growth) / 2)} removed</span>
              <span className="dim push" title="An update shows as one row removed and one added.">
                Matched by {isTracked ? "identity" : "value"}
              </span>
            </div>
            <Grid
              key={rows.queryId}
              result={rows}
              rowClass={([sign]) => (sign === "+" ? "inserted" : "deleted")}
            />
          </>
        )
      }
    </Await>
  );
}

/** `versions` start with the newest. */
function Timeline({ name, versions }: { name: string; versions: Fields[] }): ReactNode {
  const [[from, to], setEnds] = useState([1, 0]);
  const [older, newer] = [versions[from], versions[to]];
  return (
    <div className="split">
      <div className="column timeline">
        <div className="toolbar dim">
          Version <span className="push">From</span> <span>To</span>
        </div>
        <ol className="scrolls">
          {versions.map((version, i) => (
            <li key={version.version} className={i <= from && i >= to ? "row within" : "row"}>
              <div className="column">
                <span>
                  <b>{CAUSES[version.cause ?? ""] ?? "Oldest kept"}</b>{" "}
                  <span className="dim">{moment(millisOf(version.committed_at ?? ""))}</span>
                </span>
                <small className="dim">
                  {count(version.row_count ?? 0, "row")} · {count(version.file_count ?? 0, "file")} · commit{" "}
                  {version.version}
                </small>
              </div>
              <input
                type="radio"
                name="from"
                aria-label={`From version ${version.version ?? ""}`}
                checked={i === from}
                disabled={i === 0}
                onChange={() => setEnds([i, Math.min(to, i - 1)])}
              />
              <input
                type="radio"
                name="to"
                aria-label={`To version ${version.version ?? ""}`}
                checked={i === to}
                disabled={i === versions.length - 1}
                onChange={() => setEnds([Math.max(from, i + 1), i])}
              />
            </li>
          ))}
        </ol>
      </div>
      <section className="column" aria-label="Changed rows">
        {older && newer ? (
          <Comparison name={name} from={older} to={newer} />
        ) : (
          <Empty icon={GitCompareArrows} title="One version is kept">
            <p>Each commit to the table makes another.</p>
          </Empty>
        )}
      </section>
    </div>
  );
}

export function Versions({ name }: { name: string }): ReactNode {
  const { browse } = useWorkspace().connection;
  const versions = useLoaded(
    useCallback(
      () =>
        browse.records(
          `select * from table(information_schema.table_versions(${literal(name)}, ${SHOWN})) order by version desc`,
        ),
      [browse, name],
    ),
  );
  return <Await loaded={versions}>{(all) => <Timeline name={name} versions={all} />}</Await>;
}

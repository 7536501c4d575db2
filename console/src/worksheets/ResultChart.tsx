import { type ReactNode, useMemo, useState } from "react";

import { isNumeric } from "../client/cells";
import type { Result } from "../client/result";
import { Tabs } from "../parts/basics";
import { Chart, type ChartData } from "../parts/Chart";
import { count, sentenceCase } from "../parts/format";

const MOST_POINTS = 1000;

export function ResultChart({ result }: { result: Result }): ReactNode {
  const { columns } = result;
  const numeric = columns.flatMap((column, i) => (isNumeric(column) ? [i] : []));
  const [x, setX] = useState(
    Math.max(
      0,
      columns.findIndex((column) => !isNumeric(column)),
    ),
  );
  const [ys, setYs] = useState(numeric.length > 1 ? numeric.filter((i) => i !== x).slice(0, 3) : numeric);
  const [kind, setKind] = useState<ChartData["kind"]>(
    result.total > 50 || /date|time/.test(columns[x]?.type ?? "") ? "line" : "bar",
  );
  const data = useMemo((): ChartData => {
    const rows = result.firstRows.slice(0, MOST_POINTS);
    return {
      kind,
      labels: rows.map((row) => result.text(row, x) ?? "NULL"),
      series: ys.map((y) => ({
        label: result.columns[y]?.name ?? "",
        data: rows.map((row) => (row[y] === null ? null : Number(row[y]))),
      })),
    };
  }, [result, kind, x, ys]);
  return (
    <div className="column">
      <div className="toolbar">
        <Tabs
          label="Kind of chart"
          options={["bar", "line"] as const}
          chosen={kind}
          onChoose={setKind}
          render={sentenceCase}
        />
        <label>
          By
          <select value={x} onChange={(event) => setX(Number(event.target.value))}>
            {columns.map(({ name }, i) => (
              <option key={i} value={i}>
                {name}
              </option>
            ))}
          </select>
        </label>
        {numeric.map((y) => (
          <label key={y}>
            <input
              type="checkbox"
              checked={ys.includes(y)}
              onChange={() => setYs(numeric.filter((each) => ys.includes(each) !== (each === y)))}
            />
            {columns[y]?.name}
          </label>
        ))}
        {data.labels.length < result.total && (
          <span className="dim push">The first {count(data.labels.length, "row")}</span>
        )}
      </div>
      <Chart
        data={data}
        description={`${data.series.map(({ label }) => label).join(", ")} by ${columns[x]?.name ?? ""}`}
      />
    </div>
  );
}

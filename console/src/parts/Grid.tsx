import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useMemo, useRef, useState } from "react";

import { type Cell, isNumeric, typeName } from "../client/cells";
import type { Result } from "../client/result";
import { Problem } from "./basics";
import { count } from "./format";
import "./grid.css";
import { asError } from "./hooks";

const ROW_HEIGHT = 28;
const HEADER_HEIGHT = 44;
const CHARACTER_WIDTH = 7.6;
/** Browsers limit an element's height. Past this, a pixel of the scroll bar stands for several of the rows. */
const TALLEST = 8_000_000;
const SHOWN_CHARACTERS = 200;
/** Dragging the scroll bar should not fetch every chunk on the way. */
const FETCH_DELAY_MILLIS = 60;

function columnWidths(result: Result): number[] {
  const sample = result.firstRows.slice(0, 200);
  return result.columns.map((column, i) => {
    const lengths = sample.map((row) => (result.text(row, i) ?? "NULL").length);
    return 28 + CHARACTER_WIDTH * Math.min(80, Math.max(column.name.length, 11, ...lengths));
  });
}

/** Draws only the cells in view, and fetches their chunks. Give each result a grid of its own, by its `key`. */
export function Grid({
  result,
  rowClass,
}: {
  result: Result;
  rowClass?: (row: Cell[]) => string;
}): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const activeId = useId();
  const [view, setView] = useState({ top: 0, height: 0 });
  const [active, setActive] = useState<{ row: number; column: number }>();
  const [fetched, setFetched] = useState<{ error?: Error }>({});
  const widths = useMemo(() => columnWidths(result), [result]);
  const gutter = 24 + CHARACTER_WIDTH * count(result.total).length;
  const columns = useVirtualizer({
    horizontal: true,
    count: widths.length,
    estimateSize: (i) => widths[i] ?? 0,
    getScrollElement: () => scroller.current,
    paddingStart: gutter,
    scrollPaddingStart: gutter,
  });

  const fullHeight = HEADER_HEIGHT + result.total * ROW_HEIGHT;
  const stretch = fullHeight > TALLEST ? (fullHeight - view.height) / (TALLEST - view.height) : 1;
  const offset = view.top * stretch;
  const page = Math.ceil((view.height - HEADER_HEIGHT) / ROW_HEIGHT);
  const first = Math.max(0, Math.floor(offset / ROW_HEIGHT));
  const last = Math.min(result.total - 1, first + page);

  const measure = (): void => {
    if (scroller.current) setView({ top: scroller.current.scrollTop, height: scroller.current.clientHeight });
  };
  useEffect(() => {
    const observer = new ResizeObserver(measure);
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    const timer = setTimeout(() => {
      Promise.all(Array.from({ length: last - first + 1 }, (_, i) => result.fetchRow(first + i))).then(
        () => setFetched({}),
        (thrown: unknown) => setFetched({ error: asError(thrown) }),
      );
    }, FETCH_DELAY_MILLIS);
    return () => clearTimeout(timer);
  }, [result, first, last]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Escape") setActive(undefined);
    const far = event.ctrlKey || event.metaKey ? Infinity : 0;
    const step = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      PageUp: [-page, 0],
      PageDown: [page, 0],
      Home: [-far, -Infinity],
      End: [far, Infinity],
    }[event.key];
    if (!step || result.total === 0) return;
    event.preventDefault();
    const clamp = (value: number, size: number): number => Math.max(0, Math.min(size - 1, value));
    const row = clamp((active?.row ?? first) + (step[0] ?? 0), result.total);
    const column = clamp((active?.column ?? 0) + (step[1] ?? 0), widths.length);
    setActive({ row, column });
    columns.scrollToIndex(column);
    const lowest = (row + 1) * ROW_HEIGHT + HEADER_HEIGHT - view.height;
    scroller.current?.scrollTo({ top: Math.min(row * ROW_HEIGHT, Math.max(offset, lowest)) / stretch });
  };

  const shown = columns.getVirtualItems().flatMap(({ index, start, size }) => {
    const column = result.columns[index];
    return column ? [{ index, column, style: { left: start, width: size } }] : [];
  });
  const drawRow = (index: number): ReactNode => {
    const row = result.row(index);
    const top = HEADER_HEIGHT + index * ROW_HEIGHT - offset;
    return (
      <div
        key={index}
        role="row"
        aria-rowindex={index + 2}
        className={row && rowClass?.(row)}
        style={{ top }}
      >
        <span role="rowheader" style={{ width: gutter }}>
          {count(index + 1)}
        </span>
        {shown.map(({ index: column, column: type, style }) => {
          const text = row && result.text(row, column);
          const isActive = active?.row === index && active.column === column;
          return (
            <span
              key={column}
              id={isActive ? activeId : undefined}
              role="gridcell"
              aria-selected={isActive}
              className={`${isNumeric(type) ? "number" : ""} ${typeof text === "string" ? "" : "absent"}`}
              style={style}
              onMouseDown={() => setActive({ row: index, column })}
            >
              {text === null ? "NULL" : (text?.slice(0, SHOWN_CHARACTERS) ?? "…")}
            </span>
          );
        })}
      </div>
    );
  };

  const activeRow = active && result.row(active.row);
  const activeText = (activeRow && result.text(activeRow, active.column)) ?? undefined;
  const isCut =
    active && activeText && activeText.length * CHARACTER_WIDTH + 20 > (widths[active.column] ?? 0);
  return (
    <div className="grid-frame">
      <Problem error={fetched.error} />
      <div
        ref={scroller}
        role="grid"
        aria-label="Rows"
        aria-rowcount={result.total + 1}
        aria-activedescendant={active && activeId}
        tabIndex={0}
        onScroll={measure}
        onKeyDown={onKeyDown}
        onCopy={(event) => {
          if (activeText === undefined) return;
          event.clipboardData.setData("text/plain", activeText);
          event.preventDefault();
        }}
      >
        <div
          className="extent"
          style={{ height: Math.min(fullHeight, TALLEST), width: columns.getTotalSize() }}
        >
          <div className="window" style={{ height: Math.min(view.height, fullHeight) }}>
            <div role="row" className="heading" aria-rowindex={1}>
              <span className="corner" style={{ width: gutter }} />
              {shown.map(({ index, column, style }) => (
                <span
                  key={index}
                  role="columnheader"
                  className={isNumeric(column) ? "number" : ""}
                  style={style}
                >
                  {column.name}
                  <small>{typeName(column)}</small>
                </span>
              ))}
            </div>
            {Array.from({ length: last - first + 1 }, (_, i) => drawRow(first + i))}
          </div>
        </div>
      </div>
      {(isCut || activeText?.includes("\n")) && (
        <pre className="whole-cell" tabIndex={0} aria-label="The whole cell">
          {activeText}
        </pre>
      )}
    </div>
  );
}

import dagre from "@dagrejs/dagre";
import { Minus, Plus } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useMemo, useRef, useState } from "react";

import { IconButton } from "./basics";
import "./graph.css";

export interface Edge {
  from: string;
  to: string;
  label?: string;
}

interface GraphProps {
  nodes: { id: string; content: ReactNode }[];
  edges: Edge[];
  /** The way that arrows point. */
  flow: "up" | "right";
  chosen: string | undefined;
  onChoose: (id: string) => void;
}

interface Point {
  x: number;
  y: number;
}

const NODE = { width: 216, height: 80 };
const SMALLEST_FIT = 0.7;

/** Leaves and reaches each point along the flow. */
function curveThrough(points: Point[], flow: GraphProps["flow"]): string {
  const steps = points.map(({ x, y }, i) => {
    const last = points[i - 1];
    if (!last) return `M${x},${y}`;
    const middle = { x: (last.x + x) / 2, y: (last.y + y) / 2 };
    return flow === "up"
      ? `C${last.x},${middle.y} ${x},${middle.y} ${x},${y}`
      : `C${middle.x},${last.y} ${middle.x},${y} ${x},${y}`;
  });
  return steps.join("");
}

export function Graph({ nodes, edges, flow, chosen, onChoose }: GraphProps): ReactNode {
  const arrow = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [zoom, setZoom] = useState(1);
  const layout = useMemo(() => {
    const graph = new dagre.graphlib.Graph();
    graph.setGraph({
      rankdir: flow === "up" ? "BT" : "LR",
      nodesep: 28,
      ranksep: 52,
      marginx: 24,
      marginy: 24,
    });
    // The library takes some names for its own, so it is given numbers.
    const keys = new Map(nodes.map(({ id }, i) => [id, String(i)]));
    for (const key of keys.values()) graph.setNode(key, { ...NODE });
    const routes = edges.map(({ from, to }) => {
      const route = { source: keys.get(from) ?? "", target: keys.get(to) ?? "", points: [] as Point[] };
      graph.setEdge(route.source, route.target, route);
      return route;
    });
    dagre.layout(graph);
    // Where an edge leaves a node, for 1, or enters it, for -1.
    const port = (key: string, side: number): Point => {
      const { x, y } = graph.node(key) as Point;
      return flow === "up" ? { x, y: y - (side * NODE.height) / 2 } : { x: x + (side * NODE.width) / 2, y };
    };
    const { width, height } = graph.graph() as { width: number; height: number };
    return {
      width,
      height,
      places: nodes.map((_, i) => graph.node(String(i)) as Point),
      // A long edge keeps the bends that take it past other nodes.
      routes: routes.map(({ source, target, points }) => [
        port(source, 1),
        ...(points.length > 3 ? points.slice(1, -1) : []),
        port(target, -1),
      ]),
    };
  }, [nodes, edges, flow]);
  useLayoutEffect(() => {
    const frame = scroller.current?.parentElement;
    if (!frame) return;
    const fit = (): void =>
      setZoom(
        Math.max(
          SMALLEST_FIT,
          Math.min(1, frame.clientWidth / layout.width, frame.clientHeight / layout.height),
        ),
      );
    const observer = new ResizeObserver(fit);
    observer.observe(frame);
    fit();
    return () => observer.disconnect();
  }, [layout.width, layout.height]);

  return (
    <div className="graph">
      <div className="scroller" ref={scroller}>
        <div className="canvas" style={{ width: layout.width, height: layout.height, zoom }}>
          <svg width={layout.width} height={layout.height} aria-hidden>
            <marker
              id={arrow}
              viewBox="0 0 8 8"
              refX="8"
              refY="4"
              markerWidth="6"
              markerHeight="6"
              orient="auto"
            >
              <path d="M0,0L8,4L0,8z" />
            </marker>
            {layout.routes.map((points, i) => {
              const { x = 0, y = 0 } = points[0] ?? {};
              const bendsLeft = (points[1]?.x ?? x) < x;
              return (
                <g key={i}>
                  <path d={curveThrough(points, flow)} markerEnd={`url(#${arrow})`} />
                  <text x={bendsLeft ? x + 6 : x - 6} y={y - 7} textAnchor={bendsLeft ? "start" : "end"}>
                    {edges[i]?.label}
                  </text>
                </g>
              );
            })}
          </svg>
          {nodes.map(({ id, content }, i) => {
            const { x = 0, y = 0 } = layout.places[i] ?? {};
            const style = { ...NODE, left: x - NODE.width / 2, top: y - NODE.height / 2 };
            return (
              <button
                key={id}
                className="node"
                style={style}
                aria-pressed={id === chosen}
                onClick={() => onChoose(id)}
              >
                {content}
              </button>
            );
          })}
        </div>
      </div>
      <div className="zoom">
        <IconButton icon={Plus} label="Zoom in" onClick={() => setZoom(Math.min(1.5, zoom * 1.25))} />
        <IconButton icon={Minus} label="Zoom out" onClick={() => setZoom(Math.max(0.2, zoom / 1.25))} />
      </div>
    </div>
  );
}

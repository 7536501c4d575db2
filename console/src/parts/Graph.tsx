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

/** A curve that is drawn towards each of the points between its ends. */
function curveAlong(points: Point[]): string {
  const steps = points.slice(1, -1).map((point, i, between) => {
    const next = points[i + 2] ?? point;
    const end = i === between.length - 1 ? next : { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 };
    return `Q${point.x},${point.y} ${end.x},${end.y}`;
  });
  return `M${points[0]?.x ?? 0},${points[0]?.y ?? 0}${steps.join("")}`;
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
      ranksep: 44,
      marginx: 24,
      marginy: 24,
    });
    // The library takes some names for its own, so it is given numbers.
    const keys = new Map(nodes.map(({ id }, i) => [id, String(i)]));
    for (const key of keys.values()) graph.setNode(key, { ...NODE });
    const routes = edges.map(({ from, to }) => {
      const route: { points: Point[] } = { points: [] };
      graph.setEdge(keys.get(from) ?? "", keys.get(to) ?? "", route);
      return route;
    });
    dagre.layout(graph);
    const { width, height } = graph.graph() as { width: number; height: number };
    return { width, height, routes, places: nodes.map((_, i) => graph.node(String(i)) as Point) };
  }, [nodes, edges, flow]);
  useLayoutEffect(() => {
    const { clientWidth = 0, clientHeight = 0 } = scroller.current ?? {};
    setZoom(Math.max(SMALLEST_FIT, Math.min(1, clientWidth / layout.width, clientHeight / layout.height)));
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
            {layout.routes.map(({ points }, i) => {
              const middle = points[points.length >> 1];
              return (
                <g key={i}>
                  <path d={curveAlong(points)} markerEnd={`url(#${arrow})`} />
                  <text x={(middle?.x ?? 0) + 8} y={(middle?.y ?? 0) + 6}>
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

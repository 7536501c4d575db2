import {
  BarController,
  BarElement,
  CategoryScale,
  Chart as ChartJs,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from "chart.js";
import { type ReactNode, useEffect, useRef } from "react";

ChartJs.register(
  BarController,
  BarElement,
  CategoryScale,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
);

// These read well on both themes.
const SERIES_COLORS = ["#2b9bc7", "#e8963a", "#4aab7d", "#b478d1", "#dd6478", "#8a97a5"];
ChartJs.defaults.color = "#788896";
ChartJs.defaults.borderColor = "#78889628";
ChartJs.defaults.font.family = "system-ui, sans-serif";

export interface ChartData {
  kind: "bar" | "line";
  labels: string[];
  series: { label: string; data: (number | null)[] }[];
}

export function Chart({ data, description }: { data: ChartData; description: string }): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    if (!canvas.current) return;
    const datasets = data.series.map((series, i) => {
      const color = SERIES_COLORS[i % SERIES_COLORS.length];
      const look = {
        borderWidth: data.kind === "line" ? 2 : 0,
        borderRadius: 3,
        maxBarThickness: 56,
        pointRadius: 2,
      };
      return { ...series, ...look, backgroundColor: color, borderColor: color };
    });
    const chart = new ChartJs(canvas.current, {
      type: data.kind,
      data: { labels: data.labels, datasets },
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "index", intersect: false },
        plugins: { legend: { display: datasets.length > 1, labels: { boxWidth: 12 } } },
        scales: { x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 16 } } },
      },
    });
    return () => chart.destroy();
  }, [data]);
  return (
    <div className="chart">
      <canvas ref={canvas} role="img" aria-label={description} />
    </div>
  );
}

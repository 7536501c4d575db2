import type { ReactNode } from "react";

const KEY_STEP = 0.05;

/** Parts its parent in two. `share` of the height is above it. */
export function Divider({ share, onMove }: { share: number; onMove: (share: number) => void }): ReactNode {
  const move = (to: number): void => onMove(Math.max(0.08, Math.min(0.85, to)));
  return (
    <div
      className="divider"
      role="separator"
      aria-label="Height of the editor"
      aria-valuenow={Math.round(100 * share)}
      tabIndex={0}
      onKeyDown={(event) => move(share + ({ ArrowUp: -KEY_STEP, ArrowDown: KEY_STEP }[event.key] ?? 0))}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientY }) => {
        const whole = currentTarget.parentElement?.getBoundingClientRect();
        if (whole && currentTarget.hasPointerCapture(pointerId)) move((clientY - whole.top) / whole.height);
      }}
    />
  );
}

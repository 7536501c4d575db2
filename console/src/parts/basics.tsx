import { CircleAlert, type LucideIcon } from "lucide-react";
import type { KeyboardEvent, ReactNode } from "react";

import { SqlError } from "../client/session";
import { sentenceCase } from "./format";
import type { Loaded } from "./hooks";

export function Problem({ error }: { error: Error | undefined }): ReactNode {
  if (!error) return null;
  return (
    <div className="problem" role="alert">
      <CircleAlert />
      <p>{error.message}</p>
      {error instanceof SqlError && <code>{error.code}</code>}
    </div>
  );
}

export function Await<T>({
  loaded,
  children,
}: {
  loaded: Loaded<T>;
  children: (value: T) => ReactNode;
}): ReactNode {
  if (loaded.value !== undefined) return children(loaded.value);
  return loaded.error ? (
    <Problem error={loaded.error} />
  ) : (
    <div className="waiting" role="status" aria-label="Loading" />
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <props.icon />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function PageHeader({ title, children }: { title: ReactNode; children?: ReactNode }): ReactNode {
  return (
    <header className="page-header">
      <h1>{title}</h1>
      {children}
    </header>
  );
}

const TONES: [RegExp, string][] = [
  [/^(SUCCESS|SUCCEEDED|STARTED|ACTIVE|CURRENT)$/, "good"],
  [/^(FAILED|STALE|INVALID)/, "bad"],
  [/^(RUNNING|EXECUTING|QUEUED|BLOCKED|RESUMING|RESIZING|PENDING)/, "busy"],
];

export function Status({ value }: { value: string }): ReactNode {
  const tone = TONES.find(([pattern]) => pattern.test(value.toUpperCase()))?.[1] ?? "";
  return <span className={`status ${tone}`}>{sentenceCase(value.replace("_WITH_ERROR", ""))}</span>;
}

/** `share` is from 0 to 1. */
export function Bar({ share }: { share: number }): ReactNode {
  return (
    <span className="bar" aria-hidden>
      <span style={{ width: `${100 * Math.min(1, share || 0)}%` }} />
    </span>
  );
}

export type Fact = [label: string, value: ReactNode];

/** Leaves out those without a value. */
export function Facts({ facts, inline }: { facts: Fact[]; inline?: boolean }): ReactNode {
  return (
    <dl className={inline ? "facts inline" : "facts"}>
      {facts
        .filter(([, value]) => value !== undefined && value !== "")
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

interface TabsProps<T> {
  label: string;
  options: readonly T[];
  chosen: T;
  onChoose: (option: T) => void;
  render?: (option: T) => ReactNode;
}

function bringIntoView(tab: HTMLElement | null): void {
  tab?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

export function Tabs<T extends string | number>({
  label,
  options,
  chosen,
  onChoose,
  render,
}: TabsProps<T>): ReactNode {
  const move = (event: KeyboardEvent<HTMLElement>): void => {
    const index = options.indexOf(chosen) + ({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? NaN);
    const next = options[index];
    if (next === undefined) return;
    onChoose(next);
    event.currentTarget.querySelectorAll("button")[index]?.focus();
  };
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={move}>
      {options.map((option) => (
        <button
          key={option}
          ref={option === chosen ? bringIntoView : undefined}
          role="tab"
          aria-selected={option === chosen}
          tabIndex={option === chosen ? 0 : -1}
          onClick={() => onChoose(option)}
        >
          {render ? render(option) : option}
        </button>
      ))}
    </div>
  );
}

export function IconButton(props: { icon: LucideIcon; label: string; onClick: () => void }): ReactNode {
  return (
    <button
      type="button"
      className="quiet"
      title={props.label}
      aria-label={props.label}
      onClick={props.onClick}
    >
      <props.icon />
    </button>
  );
}

import type { Extension } from "@codemirror/state";
import { FastForward, Play, Square } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";

import { useWorkspace } from "../client/connection";
import { asError } from "../parts/hooks";
import { ContextBar } from "./ContextBar";
import { Divider } from "./Divider";
import { Editor, type EditorEvents } from "./editor";
import { type Outcome, Outcomes } from "./Outcomes";
import type { Sheet } from "./sheets";
import { openExample } from "./tour";

interface WorksheetProps {
  sheet: Sheet;
  hidden: boolean;
  completion: Extension;
  runsAtOnce: boolean;
  /** Stands where the results will. */
  welcome: ReactNode;
  onChange: (text: string) => void;
}

export function Worksheet({
  sheet,
  hidden,
  completion,
  runsAtOnce,
  welcome,
  onChange,
}: WorksheetProps): ReactNode {
  const { connection, refresh } = useWorkspace();
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor>(undefined);
  const canceler = useRef<AbortController>(undefined);
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);
  const [running, setRunning] = useState(false);
  const [editorShare, setEditorShare] = useState(0.42);
  const [start] = useState({ text: sheet.text, runsAtOnce });

  const run = async (everything: boolean): Promise<void> => {
    const statements = editor.current?.statements(everything) ?? [];
    if (canceler.current || statements.length === 0) return;
    const { signal } = (canceler.current = new AbortController());
    editor.current?.clearMarks();
    setRunning(true);
    const ended: Outcome[] = [];
    for (const statement of statements) {
      const began = performance.now();
      const report = (news: Partial<Outcome>): Outcome => {
        const outcome = { ...statement, millis: performance.now() - began, ...news };
        setOutcomes([...ended, outcome]);
        return outcome;
      };
      report({});
      try {
        const onProgress = (progress: Outcome["progress"]): unknown => report({ progress });
        ended.push(
          report({
            result: await connection.work.run(statement.text, { signal, onProgress, open: openExample }),
          }),
        );
      } catch (thrown) {
        report({ error: asError(thrown) });
        if (!signal.aborted) editor.current?.mark(statement, asError(thrown));
        break;
      }
      if (signal.aborted) break;
    }
    canceler.current = undefined;
    setRunning(false);
    // A query cannot have changed the catalog.
    if (statements.some(({ text }) => !/^(select|with)\b/i.test(text))) refresh();
  };

  const events: EditorEvents = { onChange, onRun: (everything) => void run(everything) };
  const latest = useRef(events);
  useEffect(() => {
    latest.current = events;
  });
  useEffect(() => {
    if (!host.current) return;
    const made = (editor.current = new Editor(host.current, start.text, () => latest.current));
    if (start.runsAtOnce) latest.current.onRun(true);
    return () => {
      canceler.current?.abort();
      made.destroy();
    };
  }, [start]);
  useEffect(() => editor.current?.adopt(sheet.text), [sheet.text]);
  useEffect(() => editor.current?.complete(completion), [completion]);
  useEffect(() => {
    // Arrow keys move among the tabs, which must keep the focus for that.
    if (!hidden && !document.activeElement?.matches("[role=tab]:focus-visible")) editor.current?.focus();
  }, [hidden]);

  return (
    <div
      className="column"
      hidden={hidden}
      onKeyDown={(event) => {
        if (event.key === "." && (event.ctrlKey || event.metaKey)) canceler.current?.abort();
      }}
    >
      <div className="toolbar">
        {running ? (
          <button className="run" title="Ctrl+." onClick={() => canceler.current?.abort()}>
            <Square /> Cancel
          </button>
        ) : (
          <button className="run primary" title="Ctrl+Enter" onClick={() => void run(false)}>
            <Play /> Run
          </button>
        )}
        <button className="quiet" title="Ctrl+Shift+Enter" disabled={running} onClick={() => void run(true)}>
          <FastForward /> Run all
        </button>
        {!hidden && <ContextBar />}
      </div>
      <div className="column">
        <div className="editor" ref={host} style={{ height: `${100 * editorShare}%` }} />
        <Divider share={editorShare} onMove={setEditorShare} />
        {outcomes.length > 0 ? (
          <Outcomes
            outcomes={outcomes}
            name={sheet.name}
            onChoose={(outcome) => editor.current?.reveal(outcome)}
          />
        ) : (
          welcome
        )}
      </div>
    </div>
  );
}

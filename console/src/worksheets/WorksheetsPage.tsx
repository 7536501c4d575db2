import { Compass, FileUp, Pencil, Plus, SquareTerminal, X } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";

import { useWorkspace } from "../client/connection";
import { identifier } from "../client/sql";
import { Empty, IconButton, Tabs } from "../parts/basics";
import { useLoaded } from "../parts/hooks";
import { catalogCompletion } from "./completion";
import { useSheets } from "./sheets";
import { TOUR } from "./tour";
import { Worksheet } from "./Worksheet";
import "./worksheets.css";

const NO_COMPLETION: never[] = [];

function Welcome({ onTour }: { onTour: () => void }): ReactNode {
  const { catalog, connection, chooseFile } = useWorkspace();
  // The tour replaces a database of its name, so it is offered only where there is none to lose.
  if (catalog?.databases.length !== 0) {
    return (
      <Empty icon={SquareTerminal} title="Results appear here">
        <p>
          <kbd>Ctrl</kbd> <kbd>Enter</kbd> runs the statement at the cursor, or the selection.
          <br />
          With <kbd>Shift</kbd> it runs them all. <kbd>Ctrl</kbd> <kbd>Space</kbd> completes a name.
        </p>
      </Empty>
    );
  }
  return (
    <Empty icon={Compass} title={`Welcome to Firn, ${connection.user.toLowerCase()}`}>
      <p>
        This account has no data yet. The tour loads a little and queries it, or you can drop a CSV, JSON or
        Parquet file anywhere on this page.
      </p>
      <div className="row">
        <button className="primary" onClick={onTour}>
          Take the tour
        </button>
        <button onClick={chooseFile}>
          <FileUp /> Choose a file
        </button>
      </div>
    </Empty>
  );
}

export function WorksheetsPage({ hidden }: { hidden: boolean }): ReactNode {
  const { connection, context, catalog } = useWorkspace();
  const sheets = useSheets(`${connection.account}.${connection.user}`);
  const [tour, setTour] = useState<string>();
  const completion = useLoaded(
    useCallback(async () => {
      if (!catalog || hidden) return NO_COMPLETION;
      const columns = catalog.databases.includes(context.database)
        ? await connection.browse.records(`show columns in database ${identifier(context.database)}`)
        : [];
      return catalogCompletion(catalog, columns, context);
    }, [connection, catalog, context, hidden]),
  );

  const named = (id: string): string => sheets.all.find((sheet) => sheet.id === id)?.name ?? "";
  const rename = (): void => {
    const name = prompt("Name of the worksheet", named(sheets.current))?.trim();
    if (name) sheets.change(sheets.current, { name });
  };
  const remove = (): void => {
    const isBlank = sheets.all.some(({ id, text }) => id === sheets.current && text.trim() === "");
    if (isBlank || confirm(`Delete ${named(sheets.current)}?`)) sheets.remove(sheets.current);
  };
  return (
    <div className="column" hidden={hidden}>
      <header className="page-header sheets">
        <Tabs
          label="Worksheets"
          options={sheets.all.map(({ id }) => id)}
          chosen={sheets.current}
          onChoose={sheets.choose}
          render={named}
        />
        <IconButton icon={Plus} label="New worksheet" onClick={() => sheets.add()} />
        <span className="push" />
        <IconButton icon={Pencil} label="Rename this worksheet" onClick={rename} />
        <IconButton icon={X} label="Delete this worksheet" onClick={remove} />
      </header>
      {sheets.all.map((sheet) => (
        <Worksheet
          key={sheet.id}
          sheet={sheet}
          hidden={hidden || sheet.id !== sheets.current}
          completion={completion.value ?? NO_COMPLETION}
          runsAtOnce={sheet.id === tour}
          welcome={<Welcome onTour={() => setTour(sheets.add("Tour", TOUR))} />}
          onChange={(text) => sheets.change(sheet.id, { text })}
        />
      ))}
    </div>
  );
}

import { type ReactNode, useEffect, useReducer, useState } from "react";

import { Connection } from "../client/connection";
import { Login } from "./Login";
import { Shell } from "./Shell";
import "./shell.css";

export function App(): ReactNode {
  const [connection, setConnection] = useState(() => Connection.restore());
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    if (!connection) return;
    connection.onChange = redraw;
    connection.onEnd = () => setConnection((current) => (current === connection ? undefined : current));
  }, [connection]);
  if (!connection) return <Login onLogin={setConnection} />;
  // The pages show what one role may see, so they start afresh under another.
  return <Shell connection={connection} role={connection.browse.state.context.role} />;
}

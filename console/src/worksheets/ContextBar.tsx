import { Database, Folder, type LucideIcon, Server, Shield } from "lucide-react";
import { type ReactNode, useCallback } from "react";

import { useWorkspace } from "../client/connection";
import type { Context } from "../client/session";
import { identifier } from "../client/sql";
import { Problem } from "../parts/basics";
import { sentenceCase } from "../parts/format";
import { useAction, useLoaded } from "../parts/hooks";

/** Shows and changes where the worksheets' session stands. */
export function ContextBar(): ReactNode {
  const { connection, context, catalog, refresh } = useWorkspace();
  const { error, start } = useAction();
  const choices = useLoaded(
    useCallback(async () => {
      if (!catalog) return undefined; // Whatever changes the catalog may change these too.
      const [roles] = await connection.browse.records("select current_available_roles() as names");
      const warehouses = await connection.browse.records("show warehouses");
      return {
        roles: JSON.parse(roles?.names ?? "[]") as string[],
        warehouses: warehouses.map(({ name = "" }) => name),
      };
    }, [connection, catalog]),
  ).value;

  const picker = (kind: keyof Context, Icon: LucideIcon, names: string[] = []): ReactNode => (
    <label title={sentenceCase(kind)}>
      <Icon />
      <select
        aria-label={sentenceCase(kind)}
        value={context[kind]}
        onChange={({ target }) =>
          start(() => connection.work.run(`use ${kind} ${identifier(target.value)}`).then(refresh))
        }
      >
        {[...new Set([context[kind], ...names])].sort().map((name) => (
          <option key={name} value={name} disabled={name === ""}>
            {name || `No ${kind}`}
          </option>
        ))}
      </select>
    </label>
  );
  const schemas = catalog?.schemas.filter(({ database }) => database === context.database);
  return (
    <div className="context row push">
      {picker("role", Shield, choices?.roles)}
      {picker("warehouse", Server, choices?.warehouses)}
      {picker("database", Database, catalog?.databases)}
      {picker(
        "schema",
        Folder,
        schemas?.map(({ name }) => name),
      )}
      <Problem error={error} />
    </div>
  );
}

import { createContext, useContext } from "react";

import { type Context, type Credentials, Session, type SessionState } from "./session";
import { identifier } from "./sql";

/** Marks the statements that the console runs for itself. */
export const CONSOLE_TAG = "firn-console";
const STORAGE_KEY = "firn.connection";

/**
 * One login. Worksheets have a session to themselves, so that nothing else in the console can commit their
 * transaction or change their LAST_QUERY_ID. It lasts as long as the tab, and the password is not kept.
 */
export class Connection {
  onChange = (): void => {};
  onEnd = (): void => {};

  private constructor(
    readonly account: string,
    readonly user: string,
    readonly work: Session,
    readonly browse: Session,
  ) {
    for (const session of [work, browse]) {
      session.onChange = () => {
        this.save();
        this.onChange();
      };
      session.onEnd = () => this.forget();
      session.onRun = () => (session === work ? browse : work).keepAlive();
    }
    this.save();
  }

  static async open(credentials: Credentials): Promise<Connection> {
    const work = await Session.open(credentials, {});
    const browse = await Session.open(credentials, { QUERY_TAG: CONSOLE_TAG });
    return new Connection(credentials.account.toUpperCase(), credentials.user.toUpperCase(), work, browse);
  }

  static restore(): Connection | undefined {
    const saved = sessionStorage.getItem(STORAGE_KEY);
    if (saved === null) return undefined;
    const [account, user, work, browse] = JSON.parse(saved) as [string, string, SessionState, SessionState];
    return new Connection(account, user, new Session(work), new Session(browse));
  }

  /** Gives the other session the worksheets' role and warehouse. */
  async follow(): Promise<void> {
    for (const kind of ["role", "warehouse"] as const) {
      const name = this.work.state.context[kind];
      if (name === "" || name === this.browse.state.context[kind]) continue;
      // The new role may not use the old warehouse. A page that needs one then says so.
      await this.browse.run(`use ${kind} ${identifier(name)}`).catch(() => undefined);
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.work.close(), this.browse.close()]);
    this.forget();
  }

  private save(): void {
    sessionStorage.setItem(
      STORAGE_KEY,
      JSON.stringify([this.account, this.user, this.work.state, this.browse.state]),
    );
  }

  private forget(): void {
    sessionStorage.removeItem(STORAGE_KEY);
    this.onEnd();
  }
}

export interface Relation {
  database: string;
  schema: string;
  name: string;
  /** As SQL spells it: "TABLE", "VIEW". */
  kind: string;
  rows: number | undefined;
  bytes: number | undefined;
  owner: string;
  comment: string;
}

/** What the role may see. */
export interface Catalog {
  databases: string[];
  schemas: { database: string; name: string }[];
  relations: Relation[];
}

export async function readCatalog(session: Session): Promise<Catalog> {
  const [databases, schemas, objects] = await Promise.all([
    session.records("show databases"),
    session.records("show schemas in account"),
    session.records("show objects in account"),
  ]);
  const count = (text?: string): number | undefined => (text === undefined ? undefined : Number(text));
  return {
    databases: databases.map(({ name = "" }) => name),
    schemas: schemas
      .map(({ database_name = "", name = "" }) => ({ database: database_name, name }))
      .filter(({ name }) => name !== "INFORMATION_SCHEMA"),
    relations: objects
      .filter((row) => row.schema_name !== "INFORMATION_SCHEMA")
      .map((row) => ({
        database: row.database_name ?? "",
        schema: row.schema_name ?? "",
        name: row.name ?? "",
        kind: row.is_dynamic === "Y" ? "DYNAMIC TABLE" : (row.kind ?? "").replaceAll("_", " "),
        rows: count(row.rows),
        bytes: count(row.bytes),
        owner: row.owner ?? "",
        comment: row.comment ?? "",
      })),
  };
}

/** What every page has to work with. */
export interface Workspace {
  connection: Connection;
  context: Context;
  catalog: Catalog | undefined;
  /** Call it after anything that may have changed the catalog, the role or the warehouse. */
  refresh: () => void;
  chooseFile: () => void;
}

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export function useWorkspace(): Workspace {
  const workspace = useContext(WorkspaceContext);
  if (!workspace) throw new Error("Nobody is logged in.");
  return workspace;
}

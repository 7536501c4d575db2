/** A session in the protocol of Snowflake's drivers. */

import { type Fields, Result, type ResultData } from "./result";

const STILL_RUNNING = ["333333", "333334"];
const TOKEN_EXPIRED = "390112";
const SESSION_ENDED = ["390111", "390114"];
const HEARTBEAT_MILLIS = 600_000;
const WAIT = "waitMillis=400";

export interface Credentials {
  account: string;
  user: string;
  password: string;
}

/** Where a session stands. Empty for what it has not chosen. */
export interface Context {
  role: string;
  warehouse: string;
  database: string;
  schema: string;
}

/** All that a reloaded page needs to carry on. */
export interface SessionState {
  token: string;
  masterToken: string;
  timeZone: string;
  context: Context;
}

export interface Progress {
  rowsScanned: number;
  rowsToScan: number;
}

export interface RunOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** The content of the file that a PUT names. */
  open?: (path: string) => Blob;
}

interface Reply<Data> {
  success: boolean;
  code: string | null;
  message: string | null;
  data: Data;
}

interface Parameters {
  parameters?: { name: string; value: unknown }[];
}

type Names<Prefix extends string> = Record<Prefix, string | null>;
type LoginData = Parameters & {
  token: string;
  masterToken: string;
  sessionInfo: Names<`${keyof Context}Name`>;
};
type QueryData = ResultData &
  Parameters &
  Progress &
  Names<`final${Capitalize<keyof Context>}Name`> & {
    getResultUrl: string;
    command?: "UPLOAD" | "DOWNLOAD";
    src_locations: string[];
    stageInfo: { location: string; creds: { GCS_ACCESS_TOKEN: string } };
  };

export class SqlError extends Error {
  readonly code: string;
  readonly queryId: string | undefined;
  /** The line counts from 1 and the column from 0. */
  readonly position: { line: number; column: number } | undefined;

  constructor(reply: Reply<unknown>) {
    super(reply.message ?? "The request failed.");
    const {
      queryId,
      line = -1,
      pos = 0,
    } = (reply.data ?? {}) as { queryId?: string; line?: number; pos?: number };
    this.code = reply.code ?? "";
    this.queryId = queryId;
    this.position = line > 0 ? { line, column: pos } : undefined;
  }
}

/** A UUID. `crypto.randomUUID` exists only on localhost and under HTTPS. */
export function randomId(): string {
  const hex = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) =>
    byte.toString(16).padStart(2, "0"),
  );
  return hex.join("").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

async function send<Data>(target: string, token: string, body?: object): Promise<Reply<Data>> {
  const response = await fetch(target, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", Authorization: `Snowflake Token="${token}"` },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("Firn does not answer. A statement that was sent may still have run.");
  });
  if (!response.ok) throw new Error(`${response.status}: ${await response.text()}`);
  return (await response.json()) as Reply<Data>;
}

function timeZoneIn(data: Parameters): string | undefined {
  return data.parameters?.find(({ name }) => name === "TIMEZONE")?.value as string | undefined;
}

export class Session {
  onChange = (): void => {};
  onEnd = (): void => {};
  onRun = (): void => {};
  private lastUse = 0;
  private renewal: Promise<void> | undefined;

  constructor(public state: SessionState) {}

  static async open(credentials: Credentials, parameters: object): Promise<Session> {
    const reply = await send<LoginData>("/session/v1/login-request", "", {
      data: {
        CLIENT_APP_ID: "FirnConsole",
        ACCOUNT_NAME: credentials.account,
        LOGIN_NAME: credentials.user,
        PASSWORD: credentials.password,
        // A browser parses a chunk in one go, so small ones keep the grid smooth.
        SESSION_PARAMETERS: { CLIENT_RESULT_CHUNK_SIZE: 2, ...parameters },
      },
    });
    if (!reply.success) throw new SqlError(reply);
    const { token, masterToken, sessionInfo: info } = reply.data;
    const context = {
      role: info.roleName ?? "",
      warehouse: info.warehouseName ?? "",
      database: info.databaseName ?? "",
      schema: info.schemaName ?? "",
    };
    return new Session({ token, masterToken, context, timeZone: timeZoneIn(reply.data) ?? "UTC" });
  }

  async close(): Promise<void> {
    await this.request("/session?delete=true", {});
  }

  /** Counts as use, so that the session does not expire. */
  keepAlive(): void {
    if (Date.now() - this.lastUse < HEARTBEAT_MILLIS) return;
    this.request("/session/heartbeat", {}).catch(() => undefined);
  }

  /** A canceled statement ends as the server says: with an error, unless it had already succeeded. */
  async run(sqlText: string, { signal, onProgress, open }: RunOptions = {}): Promise<Result> {
    const target = `/queries/v1/query-request?requestId=${randomId()}&${WAIT}`;
    let reply = await this.request<QueryData>(target, { sqlText });
    this.onRun();
    while (STILL_RUNNING.includes(reply.code ?? "")) {
      onProgress?.(reply.data);
      this.onRun();
      if (signal?.aborted) await this.request(`/queries/${reply.data.queryId}/abort-request`, {});
      reply = await this.request<QueryData>(`${reply.data.getResultUrl}?${WAIT}`);
    }
    if (!reply.success) throw new SqlError(reply);
    const { data } = reply;
    if (data.command) return new Result(await upload(data, open, signal), this.state.timeZone);
    const context = {
      role: data.finalRoleName ?? "",
      warehouse: data.finalWarehouseName ?? "",
      database: data.finalDatabaseName ?? "",
      schema: data.finalSchemaName ?? "",
    };
    this.change({ context, timeZone: timeZoneIn(data) ?? this.state.timeZone });
    return new Result(data, this.state.timeZone);
  }

  async records(sqlText: string): Promise<Fields[]> {
    return (await this.run(sqlText)).records();
  }

  private change(changes: Partial<SessionState>): void {
    const state = { ...this.state, ...changes };
    if (JSON.stringify(state) === JSON.stringify(this.state)) return;
    this.state = state;
    this.onChange();
  }

  private async request<Data>(target: string, body?: object): Promise<Reply<Data>> {
    const { token } = this.state;
    this.lastUse = Date.now();
    let reply = await send<Data>(target, token, body);
    if (reply.code === TOKEN_EXPIRED) {
      // Requests in flight share one renewal, since each renewal ends an earlier token.
      if (token === this.state.token) this.renewal ??= this.renew().finally(() => (this.renewal = undefined));
      await this.renewal;
      reply = await send<Data>(target, this.state.token, body);
    }
    if (SESSION_ENDED.includes(reply.code ?? "")) this.onEnd();
    return reply;
  }

  private async renew(): Promise<void> {
    const reply = await send<{ sessionToken: string; masterToken: string }>(
      "/session/token-request",
      this.state.masterToken,
      { requestType: "RENEW", oldSessionToken: this.state.token },
    );
    if (!reply.success) {
      this.onEnd();
      throw new SqlError(reply);
    }
    this.change({ token: reply.data.sessionToken, masterToken: reply.data.masterToken });
  }
}

async function upload(data: QueryData, open: RunOptions["open"], signal?: AbortSignal): Promise<ResultData> {
  if (data.command !== "UPLOAD" || !open)
    throw new Error("not implemented: GET in the console. Use `firn sql`.");
  const path = data.src_locations[0] ?? "";
  const name = path.slice(path.lastIndexOf("/") + 1);
  const response = await fetch(`/${data.stageInfo.location}${encodeURIComponent(name)}`, {
    method: "PUT",
    headers: { Authorization: `Bearer ${data.stageInfo.creds.GCS_ACCESS_TOKEN}` },
    body: open(path),
    signal,
  });
  if (!response.ok) throw new Error(`Cannot upload ${name}. ${await response.text()}`);
  const rowtype = [{ name: "status", type: "text", precision: null, scale: null }];
  return { queryId: data.queryId, rowtype, rowset: [[`${name} is in the stage.`]] };
}

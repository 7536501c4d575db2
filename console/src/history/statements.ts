import type { Fields } from "../client/result";
import type { Session } from "../client/session";

/** The newest statements that pass `condition`, among the last 10,000. */
export function readHistory(session: Session, condition: string, limit: number): Promise<Fields[]> {
  return session.records(
    `select * from table(information_schema.query_history(result_limit => 10000))
     where ${condition} order by start_time desc limit ${limit}`,
  );
}

export function hasEnded(statement: Fields): boolean {
  return /^(SUCCESS|FAILED)/.test(statement.execution_status ?? "");
}

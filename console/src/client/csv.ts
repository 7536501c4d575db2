import { type Cell, isNumeric } from "./cells";
import type { Result } from "./result";

/** Without it, spreadsheets read UTF-8 in a local encoding. */
const BYTE_ORDER_MARK = "\uFEFF";
const STARTS_FORMULA = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/;

function csvField(text: Cell, isNumber: boolean): string {
  if (text === null || isNumber) return text ?? "";
  // A spreadsheet would run a formula even within quotes. An apostrophe makes it text.
  return `"${STARTS_FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

export async function downloadCsv(result: Result, name: string): Promise<void> {
  const { columns } = result;
  const parts = [
    new Blob([BYTE_ORDER_MARK, columns.map((each) => csvField(each.name, false)).join(), "\r\n"]),
  ];
  for await (const rows of result.batches()) {
    const lines = rows.map((row) => columns.map((each, i) => csvField(result.text(row, i), isNumeric(each))));
    parts.push(new Blob([lines.map((fields) => `${fields.join()}\r\n`).join("")]));
  }
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  link.download = `${name}.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

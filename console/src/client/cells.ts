/** The protocol's values, as people read them. Numbers stay text, since a double cannot hold 38 digits. */

export interface Column {
  name: string;
  type: string;
  precision: number | null;
  scale: number | null;
}

export type Cell = string | null;

const MILLIS_PER_MINUTE = 60_000;
const MILLIS_PER_DAY = 86_400_000;
const OFFSET_BIAS_MINUTES = 1440;

export function isNumeric(column: Column): boolean {
  return column.type === "fixed" || column.type === "real";
}

export function typeName(column: Column): string {
  if (column.type === "fixed") return `NUMBER(${column.precision ?? 38},${column.scale ?? 0})`;
  return { real: "FLOAT", text: "VARCHAR" }[column.type] ?? column.type.toUpperCase();
}

const offsetFormats = new Map<string, Intl.DateTimeFormat>();

function offsetMinutes(timeZone: string, millis: number): number {
  let format = offsetFormats.get(timeZone);
  try {
    format ??= new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  } catch {
    return 0; // The browser lacks the zone. The instant is still right in UTC.
  }
  offsetFormats.set(timeZone, format);
  const [, sign, hours, minutes] = /GMT([+-])(\d+):(\d+)/.exec(format.format(millis)) ?? [];
  return sign ? (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) : 0;
}

/** Whole seconds, rounded down, and the rest as it is written after them. */
function splitSeconds(text: string): { millis: number; fraction: string } {
  const digits = text.split(".")[1]?.length ?? 0;
  const [units, unit] = [BigInt(text.replace(".", "")), 10n ** BigInt(digits)];
  const rest = ((units % unit) + unit) % unit;
  const fraction = `.${rest.toString().padStart(digits, "0")}`.replace(/\.?0+$/, "");
  return { millis: Number((units - rest) / unit) * 1000, fraction };
}

function wallClock(millis: number): string {
  return new Date(millis).toISOString().replace("T", " ").slice(0, -".000Z".length);
}

function timestampText(cell: string, type: string, timeZone: string): string {
  const [seconds = "", biasedOffset] = cell.split(" ");
  const { millis, fraction } = splitSeconds(seconds);
  if (type === "time") return wallClock(millis).slice(-"00:00:00".length) + fraction;
  if (type === "timestamp_ntz") return wallClock(millis) + fraction;
  const offset = biasedOffset ? Number(biasedOffset) - OFFSET_BIAS_MINUTES : offsetMinutes(timeZone, millis);
  const zone = (offset < 0 ? "-" : "+") + wallClock(Math.abs(offset) * MILLIS_PER_MINUTE).slice(11, 16);
  return `${wallClock(millis + offset * MILLIS_PER_MINUTE)}${fraction} ${zone}`;
}

export function cellText(cell: string, column: Column, timeZone: string): string {
  if (column.type === "boolean") return cell === "1" ? "TRUE" : "FALSE";
  try {
    if (column.type === "date") return wallClock(Number(cell) * MILLIS_PER_DAY).slice(0, -" 00:00:00".length);
    return column.type.startsWith("time") ? timestampText(cell, column.type, timeZone) : cell;
  } catch {
    return `${cell} ${column.type === "date" ? "days" : "seconds"} from 1970`; // Past the browser's calendar.
  }
}

/** A timestamp's cell, in the milliseconds that `Date` takes. */
export function millisOf(cell: string): number {
  return parseFloat(cell) * 1000;
}

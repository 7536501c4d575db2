export function count(value: number | string, noun?: string): string {
  const digits = Number(value).toLocaleString("en");
  return noun ? `${digits} ${noun}${Number(value) === 1 ? "" : "s"}` : digits;
}

export function bytes(value: number | string): string {
  const units = ["B", "KB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, Number(value))) / 10));
  return `${(Number(value) / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power] ?? ""}`;
}

export function duration(millis: number): string {
  if (millis < 1000) return `${millis < 10 ? Number(millis.toFixed(1)) : Math.round(millis)} ms`;
  if (millis < 60_000) return `${(millis / 1000).toFixed(1)} s`;
  const minutes = Math.floor(millis / 60_000);
  const text =
    minutes < 60
      ? `${minutes} min ${Math.floor(millis / 1000) % 60} s`
      : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return text.replace(/ 0 \w+$/, "");
}

/** In the browser's time zone, with the date unless it is today's. */
export function moment(millis: number): string {
  const date = new Date(millis);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" });
}

/** "FAILED_WITH_ERROR" becomes "Failed with error". */
export function sentenceCase(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1).toLowerCase().replaceAll("_", " ");
}

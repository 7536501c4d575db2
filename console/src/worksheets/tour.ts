/** The shell's tour, and the files that it loads. */

const EXAMPLES = import.meta.glob<string>("../../../examples/*.{sql,csv,json}", {
  query: "?raw",
  import: "default",
  eager: true,
});

function example(path: string): string | undefined {
  return EXAMPLES[`../../../${path}`];
}

// Its opening comment says how to run it from a shell.
export const TOUR = (example("examples/tour.sql") ?? "").replace(
  /^(--.*\n)+/,
  "-- A tour of Firn, on made-up data. Choose a numbered result below, or change a query and run it.\n",
);

/** For a PUT in a worksheet. */
export function openExample(path: string): Blob {
  const content = example(path);
  if (content === undefined)
    throw new Error(`A browser cannot open ${path}. Drop the file on this page instead.`);
  return new Blob([content]);
}

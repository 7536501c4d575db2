import { useEffect, useState } from "react";

import { randomId } from "../client/session";

export interface Sheet {
  id: string;
  name: string;
  text: string;
}

export interface Sheets {
  all: Sheet[];
  current: string;
  choose: (id: string) => void;
  add: (name?: string, text?: string) => string;
  change: (id: string, changes: Partial<Sheet>) => void;
  remove: (id: string) => void;
}

interface Saved {
  all: Sheet[];
  current: string;
}

function withSheet(all: Sheet[], id: string, name?: string, text = ""): Saved {
  let number = 1;
  while (all.some((sheet) => sheet.name === `Worksheet ${number}`)) number++;
  return { all: [...all, { id, name: name ?? `Worksheet ${number}`, text }], current: id };
}

/** A user's worksheets, which the browser keeps. There is always one. */
export function useSheets(owner: string): Sheets {
  const key = `firn.worksheets.${owner}`;
  const [saved, setSaved] = useState(
    () => (JSON.parse(localStorage.getItem(key) ?? "null") as Saved | null) ?? withSheet([], randomId()),
  );
  useEffect(() => {
    try {
      localStorage.setItem(key, JSON.stringify(saved));
    } catch (error) {
      console.warn("The worksheets are too large for the browser to keep.", error);
    }
  }, [key, saved]);
  return {
    ...saved,
    choose: (current) => setSaved((last) => ({ ...last, current })),
    add: (name, text) => {
      const id = randomId();
      setSaved((last) => withSheet(last.all, id, name, text));
      return id;
    },
    change: (id, changes) =>
      setSaved((last) => ({
        ...last,
        all: last.all.map((each) => (each.id === id ? { ...each, ...changes } : each)),
      })),
    remove: (id) =>
      setSaved((last) => {
        const all = last.all.filter((each) => each.id !== id);
        const current = all.at(-1)?.id;
        return current ? { all, current } : withSheet([], randomId());
      }),
  };
}

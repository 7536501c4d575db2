import { useEffect, useState } from "react";

import { randomId } from "../client/session";

const CURRENT_KEY = "firn.worksheet";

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

function newSheet(others: Sheet[]): Sheet {
  let number = 1;
  while (others.some((sheet) => sheet.name === `Worksheet ${number}`)) number++;
  return { id: randomId(), name: `Worksheet ${number}`, text: "" };
}

function readSheets(key: string): Sheet[] {
  return (JSON.parse(localStorage.getItem(key) ?? "null") as Sheet[] | null) ?? [newSheet([])];
}

/** A user's worksheets, which the browser keeps and all its tabs share. There is always one. */
export function useSheets(owner: string): Sheets {
  const key = `firn.worksheets.${owner}`;
  const [all, setAll] = useState(() => readSheets(key));
  const [chosen, choose] = useState(sessionStorage.getItem(CURRENT_KEY) ?? "");
  useEffect(() => sessionStorage.setItem(CURRENT_KEY, chosen), [chosen]);
  useEffect(() => {
    try {
      localStorage.setItem(key, JSON.stringify(all));
    } catch (error) {
      console.warn("The worksheets are too large for the browser to keep.", error);
    }
  }, [key, all]);
  useEffect(() => {
    const follow = (event: StorageEvent): void => {
      if (event.key === key) setAll(readSheets(key));
    };
    addEventListener("storage", follow);
    return () => removeEventListener("storage", follow);
  }, [key]);
  return {
    all,
    current: (all.find(({ id }) => id === chosen) ?? all.at(-1))?.id ?? "",
    choose,
    add: (name, text = "") => {
      const blank = newSheet(all);
      setAll([...all, { ...blank, name: name ?? blank.name, text }]);
      choose(blank.id);
      return blank.id;
    },
    change: (id, changes) =>
      setAll((last) => last.map((each) => (each.id === id ? { ...each, ...changes } : each))),
    remove: (id) => setAll(all.length > 1 ? all.filter((each) => each.id !== id) : [newSheet([])]),
  };
}

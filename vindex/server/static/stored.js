// What this browser keeps between visits. Its tabs share it.

import { cell } from "./cell.js";

export function read(key, otherwise) {
  try {
    return JSON.parse(localStorage.getItem(key)) ?? otherwise;
  } catch {
    return otherwise; // Storage may be turned off.
  }
}

export const write = (key, value) => (value == null ? localStorage.removeItem(key) : localStorage.setItem(key, JSON.stringify(value)));

export function preference(key, otherwise) {
  const kept = cell(read(key, otherwise));
  addEventListener("storage", (event) => event.key === key && kept.set(read(key, otherwise)));
  return {
    ...kept,
    set(value) {
      kept.set(value);
      try {
        write(key, value);
      } catch {} // Then it lasts as long as the tab.
    },
  };
}

// A value that several components share. Those that use it are drawn again when it changes.

import { useLayoutEffect, useState } from "./ui.js";

export function cell(value) {
  const listeners = new Set();
  return {
    get: () => value,
    set(next) {
      if (next === value) return;
      value = next;
      for (const listener of [...listeners]) listener(next);
    },
    watch(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useCell(shared) {
  const [, redraw] = useState(shared.get());
  useLayoutEffect(() => {
    redraw(shared.get());
    return shared.watch(redraw);
  }, [shared]);
  return shared.get();
}

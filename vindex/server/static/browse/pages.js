// The assets of a long listing, fetched a page at a time as they come near the screen.

import { connection, get, withOptions } from "../api.js";
import { useEffect, useMemo, useState } from "../ui.js";

const PAGE = 100;
const MOST_PAGES = 12;
const SETTLE_MILLISECONDS = 80; // Dragging the scroll bar passes hundreds of pages.

const pageOf = (index) => Math.floor(index / PAGE);

// Pages of an older `version` are shown until they have been fetched anew.
export function useAssets(options, version, first, last) {
  const key = JSON.stringify(options);
  const pages = useMemo(() => new Map(), [key]);
  const [, redraw] = useState();
  const [error, setError] = useState();
  const [round, setRound] = useState(0);
  const again = () => setRound(round + 1);
  const numbers = Array.from({ length: pageOf(last) - pageOf(first) + 1 }, (_, at) => pageOf(first) + at);

  async function load(number, signal) {
    const kept = pages.get(number);
    const path = withOptions("api/assets", { ...options, offset: number * PAGE, limit: PAGE });
    const assets = kept?.version === version ? kept.assets : await get(path, { signal });
    pages.delete(number); // The map's order is that of use.
    pages.set(number, { assets, version });
    if (pages.size > MOST_PAGES) pages.delete(pages.keys().next().value);
  }
  useEffect(() => {
    const leaving = new AbortController();
    const fetchAll = () =>
      Promise.all(numbers.map((number) => load(number, leaving.signal).then(() => redraw({})))).then(
        () => setError(),
        (failure) => leaving.signal.aborted || setError(failure),
      );
    const timer = setTimeout(fetchAll, pages.size ? SETTLE_MILLISECONDS : 0);
    return () => (clearTimeout(timer), leaving.abort());
  }, [key, version, round, pageOf(first), pageOf(last)]);
  useEffect(() => error && connection.watch((now) => now === "up" && again()), [error]);

  return {
    ...{ error, again },
    at: (index) => pages.get(pageOf(index))?.assets[index % PAGE],
    // [index, asset] for every asset of the pages in view
    nearby: numbers.flatMap((number) => (pages.get(number)?.assets ?? []).map((asset, at) => [number * PAGE + at, asset])),
  };
}

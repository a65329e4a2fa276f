// The hits of one search that have been loaded: first the sure ones, and then the weaker ones.

import { address, recall, remember } from "../address.js";
import { useAnswer } from "../answer.js";
import { keyOf } from "../format.js";
import { libraryVersion, useLibraryVersion } from "../session.js";
import { complain } from "../toast.js";
import { useEffect, useState } from "../ui.js";
import { ask } from "./asking.js";
import { countsFor } from "./nothing.js";

const PAGE = 24;
const MOST_HITS = 10_000; // the server's limit

// The best `count` hits that are not `shown` yet. It asks for the ranking from its start, because an
// offset would repeat or skip hits once a video has been added or removed.
async function next(parameters, kind, shown, count, signal) {
  const k = Math.min(shown.length + count + 1, MOST_HITS); // The extra hit tells whether there are more.
  const { hits, guesses, read_as } = await ask(parameters, { k, ...(kind === "weaker" && { min_score: 0 }) }, signal);
  const keys = new Set(shown.map(keyOf));
  const unseen = hits.filter((hit) => !keys.has(keyOf(hit)));
  return { moments: unseen.slice(0, count), hasMore: unseen.length > count, guesses, readAs: read_as };
}

// Loads as many hits as this history entry had when the user left it.
async function first(parameters, signal) {
  const [loaded, version] = [recall(), libraryVersion()];
  const sure = await next(parameters, "sure", [], Math.max(PAGE, loaded.sure ?? 0), signal);
  const weaker = "weaker" in loaded && !sure.hasMore && (await next(parameters, "weaker", sure.moments, loaded.weaker || PAGE, signal));
  return { parameters, version, sure, weaker, counts: !sure.moments.length && (await countsFor(parameters)) };
}

export function usePages({ parameters, visit }) {
  const answer = useAnswer(visit, (signal) => first(parameters, signal));
  const [grown, setGrown] = useState({});
  const [isLoading, setLoading] = useState(false);
  const pages = answer.value && grown.from === answer.value ? grown.pages : answer.value;

  // Hits never change under the user's hand. A search that found none is repeated when the library changes.
  const version = useLibraryVersion();
  const isOutdated = Boolean(pages) && !answer.isStale && pages.version !== version;
  const isEmpty = !pages?.sure.moments.length && !pages?.weaker;
  useEffect(() => void (isOutdated && isEmpty && answer.again()), [isOutdated, pages]);

  // `kind` is "sure" or "weaker".
  async function more(kind) {
    if (isLoading || answer.isStale) return;
    setLoading(true);
    const had = pages[kind]?.moments ?? [];
    try {
      const page = await next(parameters, kind, kind === "sure" ? had : [...pages.sure.moments, ...had], PAGE);
      if (address.get().visit !== visit) return;
      const moments = [...had, ...page.moments];
      remember({ [kind]: moments.length });
      setGrown({ from: answer.value, pages: { ...pages, [kind]: { ...page, moments }, added: { kind, at: had.length } } });
    } catch (error) {
      complain(error);
    } finally {
      setLoading(false);
    }
  }
  return { ...answer, pages, more, isLoading, isOutdated: isOutdated && !isEmpty };
}

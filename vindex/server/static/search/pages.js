// The pages of one search that have been loaded: first of the sure hits, and then of the weaker ones.

import { address, recall, remember } from "../address.js";
import { useAnswer } from "../answer.js";
import { complain } from "../toast.js";
import { useState } from "../ui.js";
import { ask } from "./asking.js";
import { countsFor } from "./nothing.js";

const PAGE = 24;
const MOST_HITS = 10_000; // the server's limit

// One more than is shown tells whether there are more.
async function run(parameters, page, count, signal) {
  const { hits, guesses } = await ask(parameters, { ...page, k: Math.min(count + 1, MOST_HITS - (page.offset ?? 0)) }, signal);
  return { moments: hits.slice(0, count), hasMore: hits.length > count, guesses };
}

// Pages are slices of one ranking, so the weaker hits begin where the sure ones end.
const weakerAfter = (offset) => ({ offset, min_score: 0 });

// As many as were loaded when this entry of the history was left.
async function first(parameters, signal) {
  const loaded = recall();
  const sure = await run(parameters, {}, Math.max(PAGE, loaded.sure ?? 0), signal);
  const weaker = "weaker" in loaded && !sure.hasMore && (await run(parameters, weakerAfter(sure.moments.length), loaded.weaker || PAGE, signal));
  return { parameters, sure, weaker, counts: !sure.moments.length && (await countsFor(parameters)) };
}

export function usePages({ parameters, visit }) {
  const answer = useAnswer(visit, (signal) => first(parameters, signal));
  const [grown, setGrown] = useState({});
  const [isLoading, setLoading] = useState(false);
  const pages = answer.value && grown.from === answer.value ? grown.pages : answer.value;

  // `kind` is "sure" or "weaker".
  async function more(kind) {
    if (isLoading || answer.isStale) return;
    setLoading(true);
    const had = pages[kind]?.moments ?? [];
    try {
      const page = kind === "sure" ? { offset: had.length } : weakerAfter(pages.sure.moments.length + had.length);
      const next = await run(parameters, page, PAGE);
      if (address.get().visit !== visit) return;
      const moments = [...had, ...next.moments];
      remember({ [kind]: moments.length });
      setGrown({ from: answer.value, pages: { ...pages, [kind]: { ...next, moments }, added: { kind, at: had.length } } });
    } catch (error) {
      complain(error);
    } finally {
      setLoading(false);
    }
  }
  return { ...answer, pages, more, isLoading };
}

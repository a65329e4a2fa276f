// Fetches something from the server for a component, and keeps it up to date.

import { connection } from "./api.js";
import { poll } from "./poll.js";
import { useEffect, useState } from "./ui.js";

// Gives { value, error, isStale, again }. `ask(signal)` runs when `question`, which is any JSON, changes.
// Until it answers, `value` is the previous answer and `isStale` is true. The same question is asked again
// when `version` changes, and `every` so many milliseconds. If that fails, the old value stays beside the error.
export function useAnswer(question, ask, { every, version } = {}) {
  const key = JSON.stringify(question);
  const [state, setState] = useState({});
  const [round, setRound] = useState(0);
  const again = () => setRound((last) => last + 1);
  useEffect(() => {
    const leaving = new AbortController();
    const settle = (next) => leaving.signal.aborted || setState(next);
    const once = (signal) =>
      ask(signal).then(
        (value) => settle({ key, value }),
        (error) => settle((last) => ({ key, error, value: last.key === key ? last.value : undefined })),
      );
    if (every) poll(once, every, leaving.signal);
    else once(leaving.signal);
    return () => leaving.abort();
  }, [key, round, version]);
  useEffect(() => state.error && connection.watch((now) => now === "up" && again()), [state.error]);
  const isStale = state.key !== key;
  return { value: state.value, error: isStale ? undefined : state.error, isStale, again };
}

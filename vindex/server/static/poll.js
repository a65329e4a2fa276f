// Asking again and again, one question at a time, and only while the tab can be seen.

const PATIENCE_MILLISECONDS = 20_000; // A server that hangs is as good as dead.
const [SLACK, LONGEST_MILLISECONDS] = [4, 10_000]; // What is slow to answer is asked less often.

export function poll(ask, milliseconds, stop = new AbortController().signal) {
  let timer = null;
  async function round() {
    clearTimeout(timer);
    timer = null;
    const began = performance.now();
    await ask(AbortSignal.any([stop, AbortSignal.timeout(PATIENCE_MILLISECONDS)]));
    const pause = Math.max(milliseconds, Math.min(SLACK * (performance.now() - began), LONGEST_MILLISECONDS));
    if (!stop.aborted) timer = setTimeout(() => document.hidden || round(), pause);
  }
  stop.addEventListener("abort", () => clearTimeout(timer));
  document.addEventListener("visibilitychange", () => timer && !document.hidden && round(), { signal: stop });
  return round();
}

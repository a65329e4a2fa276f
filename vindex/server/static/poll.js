// Repeats a request, one at a time, and only while the tab is visible.

const PATIENCE_MILLISECONDS = 20_000; // After this long, a server that hangs counts as down.
const [SLACK, LONGEST_MILLISECONDS] = [4, 10_000]; // A slow request is repeated less often.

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

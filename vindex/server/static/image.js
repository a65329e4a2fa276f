// Loads pictures of footage. They are fetched, because a browser gives an <img> whatever its URL held
// earlier in the page's life, whatever the headers say, and an asset may be other footage by now.

import { useEffect, useRef, useState } from "./ui.js";

const RETRY_MILLISECONDS = 3000;

// Gives a `src` for an <img>: undefined until the first picture has come, and null if there is none.
// While a picture loads, the last one stays and no other is requested. So scrubbing costs few requests.
export function useImage(address) {
  const [loaded, setLoaded] = useState({});
  const loading = useRef(null);
  useEffect(() => () => loading.current?.abort(), []);
  useEffect(() => () => loaded.source && URL.revokeObjectURL(loaded.source), [loaded]);
  useEffect(() => {
    if (!address || loading.current) return;
    if (loaded.address !== address) return void load();
    const timer = loaded.isOutage && setTimeout(load, RETRY_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [address, loaded]);

  async function load() {
    const { signal } = (loading.current = new AbortController());
    const response = await fetch(address, { signal, priority: "low" }).catch(() => null);
    const file = response?.ok ? await response.blob().catch(() => null) : null;
    if (signal.aborted) return;
    loading.current = null;
    const isOutage = !file && (!response || response.ok || response.status === 429 || response.status >= 500);
    setLoaded({ address, source: file && URL.createObjectURL(file), isOutage });
  }
  return loaded.source;
}

// Pictures of footage. A browser gives an <img> whatever that address held earlier in the page's life,
// whatever the headers say, and an asset may have become other footage since. So they are fetched.

import { useEffect, useRef, useState } from "./ui.js";

// Gives a `src` for an <img>: undefined until the first has come, and null if there is none. While one
// loads, the last stays and no other is asked for, so scrubbing costs a few requests, not one a pixel.
export function useImage(address) {
  const [got, setGot] = useState({});
  const loading = useRef(null);
  useEffect(() => () => loading.current?.abort(), []);
  useEffect(() => () => got.source && URL.revokeObjectURL(got.source), [got]);
  useEffect(() => {
    if (!address || loading.current || got.address === address) return;
    const { signal } = (loading.current = new AbortController());
    fetch(address, { signal, priority: "low" })
      .then((response) => (response.ok ? response.blob() : null))
      .catch(() => null)
      .then((file) => {
        if (signal.aborted) return;
        loading.current = null;
        setGot({ address, source: file && URL.createObjectURL(file) });
      });
  }, [address, got]);
  return got.source;
}

// Limits how many sharp pictures load at once. A browser opens only six connections to a server, so a screenful of
// slow thumbnails would hold up the next search, the stored pictures and the player.

import { useEffect, useState } from "../ui.js";

const AT_ONCE = 2;
const DWELL_MILLISECONDS = 150; // A card that is only scrolled past asks for no sharp picture.
const [waiting, running] = [new Set(), new Set()];

function next() {
  for (const start of waiting) {
    if (running.size >= AT_ONCE) return;
    waiting.delete(start);
    running.add(start);
    start();
  }
}

export function useIsNear(node) {
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    const watcher = new IntersectionObserver((entries) => setNear(entries.at(-1).isIntersecting), { rootMargin: "300px" });
    watcher.observe(node.current);
    return () => watcher.disconnect();
  }, []);
  return isNear;
}

// Calls `start` when its turn comes. The turn lasts for as long as it `isWanted`.
export function useTurn(isWanted, start) {
  useEffect(() => {
    if (!isWanted) return;
    const timer = setTimeout(() => (waiting.add(start), next()), DWELL_MILLISECONDS);
    return () => {
      clearTimeout(timer);
      waiting.delete(start);
      running.delete(start);
      setTimeout(next); // Deferred, because the cards next in line may be leaving too.
    };
  }, [isWanted]);
}

// Turns at decoding sharp thumbnails. A browser opens only six connections to a server, and a
// screenful of slow pictures would hold up the next search, the stored pictures and the player.

const AT_ONCE = 2;
const DWELL_MILLISECONDS = 150; // What is only scrolled past is not decoded.
const waiting = new Set();
let running = 0;

function next() {
  for (const start of waiting) {
    if (running >= AT_ONCE) return;
    waiting.delete(start);
    start();
  }
}

// Calls `onReady(true)` with `source` in the browser's cache, or `onReady(false)`. Returns a way to give up.
export function sharpen(node, source, onReady) {
  let timer, image;
  function start() {
    running += 1;
    watcher.disconnect();
    image = Object.assign(new Image(), { src: source });
    image
      .decode()
      .then(() => true, () => false)
      .then((isLoaded) => {
        if (image) onReady(isLoaded);
        running -= 1;
        next();
      });
  }
  function leaveQueue() {
    clearTimeout(timer);
    waiting.delete(start);
  }
  const watcher = new IntersectionObserver((entries) => {
    leaveQueue();
    if (entries.at(-1).isIntersecting) timer = setTimeout(() => (waiting.add(start), next()), DWELL_MILLISECONDS);
  });
  watcher.observe(node);
  return () => {
    watcher.disconnect();
    leaveQueue();
    image?.removeAttribute("src");
    image = null;
  };
}

// The picture: the video or, until it shows and when it cannot, a stored picture and the reason.

import { html, useLayoutEffect, useRef } from "../ui.js";
import { useDeck } from "./deck.js";
import { Picture } from "./picture.js";

const reasonFor = (asset, problem) => (problem.status === 404 && !asset.frame_rate ? "It was imported as features, and has no footage." : problem.message);

function Stored({ asset, deck }) {
  const time = useDeck(deck, (state) => state.time);
  return html`<${Picture} class="stored" asset=${asset} time=${time + deck.frames.length / 2} />`;
}

export function Screen({ asset, deck, commands, onRetry }) {
  const video = useRef();
  const problem = useDeck(deck, (state) => state.problem);
  const hasPicture = useDeck(deck, (state) => state.hasPicture);
  const isWaiting = useDeck(deck, (state) => state.isWaiting);
  const isConverted = useDeck(deck, (state) => state.isConverted);
  useLayoutEffect(() => {
    deck.mount(video.current);
    return () => deck.unmount();
  }, [deck]);
  // After a 404 the asset may have changed, so it is fetched again. Otherwise the position is kept.
  const retry = () => (problem.status === 404 ? onRetry() : deck.open());
  return html`<div class="screen" aria-busy=${isWaiting}>
    <video ref=${video} playsinline preload="auto" class=${hasPicture ? "" : "unready"} onClick=${commands.toggle} onDblClick=${commands.fill} />
    ${!hasPicture && html`<${Stored} asset=${asset} deck=${deck} />`}
    ${isWaiting && html`<i class="spinner" />`}
    ${isConverted && !problem && html`<span class="remark" title="Converted for this browser. Exports use the file itself.">Preview</span>`}
    ${problem &&
    html`<p class="reason" role="alert">${reasonFor(asset, problem)}${asset.frame_rate && html`<button onClick=${retry}>Try again</button>`}</p>`}
  </div>`;
}

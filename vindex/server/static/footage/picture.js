// The picture of a moment: the stored one at once, then a sharp one. Under a mouse it scrubs.

import { url } from "../api.js";
import { clock } from "../format.js";
import { Icon } from "../icons.js";
import { useImage } from "../image.js";
import { html, useRef, useState } from "../ui.js";
import { useIsNear, useTurn } from "./turns.js";

const STEPS = 24; // Scrubbing asks for the same few times, so the browser's cache has them.

function Layers({ moment, size = 480, children }) {
  const frame = useRef();
  const isNear = useIsNear(frame);
  const [hasBegun, setBegun] = useState(false);
  const [share, setShare] = useState(null); // of the way through, under the mouse
  const timeAt = (part) => (moment.start + part * (moment.end - moment.start)).toFixed(2);
  const time = moment.peak?.toFixed(2) ?? timeAt(0.5);
  const stored = useImage(isNear && url("pictures", moment.asset_id, { time }));
  const scrubbed = useImage(share && url("pictures", moment.asset_id, { time: timeAt(share) }));
  const sharp = useImage(hasBegun && url("thumbnails", moment.asset_id, { time, size }));
  const isAwaited = !moment.offline && moment.path !== null && sharp === undefined;
  useTurn(isAwaited && stored !== undefined && (isNear || hasBegun), () => setBegun(true));

  function scrub({ pointerType, clientX }) {
    const { left, width } = frame.current.getBoundingClientRect();
    const step = Math.max(0, Math.min(STEPS - 1, Math.floor((STEPS * (clientX - left)) / width)));
    if (pointerType === "mouse" && stored) setShare((step + 0.5) / STEPS);
  }
  const layer = (name, source) => source && html`<img class=${name} src=${source} alt="" draggable=${false} />`;
  return html`<span class="picture" ref=${frame} onPointerMove=${scrub} onPointerLeave=${() => setShare(null)}>
    ${stored === null && !isAwaited && !sharp && html`<${Icon} name="film" />`}
    ${layer("stored", stored)}${layer("sharp", sharp)}${layer("scrubbed", share && scrubbed)}
    ${share &&
    html`<i class="playhead" style=${{ width: `${100 * share}%` }} /><span class="badge bottom left" aria-hidden="true">${clock(timeAt(share))}</span>`}
    ${children}
  </span>`;
}

export const Picture = (props) => html`<${Layers} key=${JSON.stringify([props.moment.asset_id, props.moment.start, props.moment.end, props.moment.peak])} ...${props} />`;

export const NoPicture = ({ icon = "warning", children }) => html`<span class="picture"><${Icon} name=${icon} />${children}</span>`;

// The picture of a moment: the stored one at once, then a sharp one. Under a mouse it scrubs.

import { url } from "../api.js";
import { clock } from "../format.js";
import { Icon } from "../icons.js";
import { html, useEffect, useRef, useState } from "../ui.js";
import { sharpen } from "./sharpen.js";

const STEPS = 24; // Scrubbing asks for the same few times, so that the browser's cache can answer.

function Layers({ moment, size = 480, children }) {
  const frame = useRef();
  const [hasStored, setStored] = useState();
  const [hasSharp, setSharp] = useState();
  const [step, setStep] = useState(null);
  const timeAt = (share) => (moment.start + share * (moment.end - moment.start)).toFixed(2);
  const stored = (share) => url("pictures", moment.asset_id, { time: timeAt(share) });
  const sharp = url("thumbnails", moment.asset_id, { time: timeAt(0.5), size });
  const canDecode = !moment.offline && moment.path !== null;
  const wantsSharp = canDecode && hasStored !== undefined;
  useEffect(() => (wantsSharp ? sharpen(frame.current, sharp, setSharp) : undefined), [wantsSharp]);

  function scrub({ pointerType, clientX }) {
    const { left, width } = frame.current.getBoundingClientRect();
    if (pointerType === "mouse" && hasStored) setStep(Math.max(0, Math.min(STEPS - 1, Math.floor((STEPS * (clientX - left)) / width))));
  }
  const share = (step + 0.5) / STEPS;
  return html`<span class="picture" ref=${frame} onPointerMove=${scrub} onPointerLeave=${() => setStep(null)}>
    ${hasStored === false && (!canDecode || hasSharp === false) && html`<${Icon} name="film" />`}
    ${hasStored !== false &&
    html`<img class="stored" loading="lazy" src=${stored(0.5)} alt="" draggable=${false} onLoad=${() => setStored(true)} onError=${() => setStored(false)} />`}
    ${hasSharp && html`<img class="sharp" src=${sharp} alt="" draggable=${false} />`}
    ${step !== null &&
    html`<img class="scrubbed" src=${stored(share)} alt="" draggable=${false} />
      <i class="playhead" style=${{ width: `${100 * share}%` }} />
      <span class="badge bottom left" aria-hidden="true">${clock(timeAt(share))}</span>`}
    ${children}
  </span>`;
}

export const Picture = (props) => html`<${Layers} key=${JSON.stringify([props.moment.asset_id, props.moment.start, props.moment.end])} ...${props} />`;

export const NoPicture = ({ icon = "warning", children }) => html`<span class="picture"><${Icon} name=${icon} />${children}</span>`;

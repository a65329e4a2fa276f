// The dialog in which a moment is played and trimmed.

import { useAnswer } from "../answer.js";
import { get, url } from "../api.js";
import { useCell } from "../cell.js";
import { amount, joined, nameOf } from "../format.js";
import { IconButton } from "../icons.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../ui.js";
import { commandsFor } from "./commands.js";
import { Actions, Transport, Trim } from "./controls.js";
import { Deck } from "./deck.js";
import { Frames } from "./frames.js";
import { useKeys } from "./keys.js";
import { Panel, rateLabel } from "./panel.js";
import { Points, pointsOf } from "./points.js";
import { Screen } from "./screen.js";
import { Strip } from "./strip.js";
import { timecodeOf } from "./timecode.js";
import { around } from "./view.js";

const NONE = [];

// [answer, error] for this very address: never those of the one before.
function useFetched(address, attempt) {
  const { value, error, isStale } = useAnswer([address, attempt], async (signal) => (address ? get(address, { signal }) : undefined));
  return [isStale ? undefined : value, error];
}

function Opened({ dialog, asset, query, selectLabel, onSearchWithin, onRetry, ...rest }) {
  const { moment } = rest;
  const given = useMemo(() => pointsOf(moment, asset), [moment.start, moment.end]);
  const [deck] = useState(() => new Deck(asset, new Frames(asset), given.start));
  const [points] = useState(() => new Points(asset, deck));
  const [timecode] = useState(() => timecodeOf(asset));
  const [view, setView] = useState(() => around(deck.frames, given));
  useLayoutEffect(() => {
    deck.playThrough(points.get);
    points.take(given);
    setView(around(deck.frames, given));
  }, [given]);

  const [shots = NONE, noShots] = useFetched(url("shots", asset.asset_id));
  const [lines = NONE, noLines] = useFetched(url("transcripts", asset.asset_id));
  const [relevance = NONE] = useFetched(query && url("relevance", asset.asset_id, { query }));
  const curve = useMemo(() => relevance.map(([start, evidence]) => ({ start, evidence })), [relevance]);

  const commands = commandsFor({ deck, points, given, shots, timecode, setView, ...rest });
  useKeys(dialog, commands);
  const shared = { asset, deck, timecode, shots, commands, points: useCell(points.state) ?? given };
  return html`
    <${Screen} ...${shared} onRetry=${onRetry} />
    <${Strip} ...${shared} curve=${curve} view=${view} setView=${setView} />
    <${Transport} ...${shared} />
    <${Trim} ...${shared} hasShots=${shots.length > 1} />
    <${Actions} commands=${commands} selectLabel=${selectLabel} />
    <${Panel} ...${shared} moment=${moment} lines=${lines} trouble=${noShots ?? noLines} onSearchWithin=${onSearchWithin} />
  `;
}

function Unopened({ dialog, reason, onStep, onRetry }) {
  useKeys(dialog, { stepMoment: onStep }, ["p", "n"]);
  return html`<div class="unopened" aria-busy=${!reason}>
    ${reason ? html`<p role="alert">${reason}</p><button onClick=${onRetry}>Try again</button>` : html`<i class="spinner" />`}
  </div>`;
}

export function Player({ onClose, ...rest }) {
  const { moment, onStep } = rest;
  const dialog = useRef();
  const [attempt, setAttempt] = useState(0);
  const [asset, error] = useFetched(url("assets", moment.asset_id), attempt);
  useLayoutEffect(() => {
    const node = dialog.current;
    node.showModal();
    node.focus();
    return () => node.close(); // which gives the focus back
  }, []);
  const closed = ({ target }) => target.isConnected && onClose();
  const common = { dialog, onRetry: () => setAttempt(attempt + 1), ...rest };
  const facts = asset?.duration && [amount(asset.duration), asset.width && `${asset.width} × ${asset.height}`, rateLabel(asset), asset.path];
  return html`<dialog id="player" ref=${dialog} tabindex="-1" aria-labelledby="player-title" onClose=${closed}>
    <div class="masthead">
      <div><h2 id="player-title">${nameOf(asset ?? moment)}</h2><p>${joined(...(facts || []))}</p></div>
      ${onStep &&
      html`<${IconButton} icon="left" label="Previous moment" keys="P" onClick=${() => onStep(-1)} /><${IconButton} icon="right" label="Next moment" keys="N" onClick=${() => onStep(1)} />`}
      <${IconButton} icon="close" label="Close" onClick=${() => dialog.current.close()} />
    </div>
    ${asset?.duration
      ? html`<${Opened} key=${`${attempt} ${asset.asset_id}`} asset=${asset} ...${common} />`
      : html`<${Unopened} reason=${error?.message ?? (asset && `It could not be indexed: ${asset.reason}.`)} ...${common} />`}
  </dialog>`;
}

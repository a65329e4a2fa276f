// An asset's source timecode. It changes with every frame, so it is counted here; a test compares
// it with media/metadata/timecode.py.

const two = (number) => String(number).padStart(2, "0");
const DAY = 24 * 3600;

// Frames a second. Imported features have none, and are counted in tenths.
export function rateOf(asset) {
  const [frames, seconds = 1] = String(asset.frame_rate ?? 10).split("/");
  return frames / seconds;
}

// As Python rounds, so that a time midway between two frames has one label everywhere.
export const nearest = (number) => (number % 1 === 0.5 ? 2 * Math.round(number / 2) : Math.round(number));

export function timecodeOf(asset) {
  const rate = rateOf(asset);
  const first = asset.timecode ?? "00:00:00:00";
  const base = Math.max(1, nearest(rate));
  const dropped = first.includes(";") ? base / 15 : 0; // labels left out each minute but every tenth

  function count([hours, minutes, seconds, frames]) {
    const minute = 60 * hours + minutes;
    return (60 * minute + seconds) * base + frames - dropped * (minute - Math.floor(minute / 10));
  }

  function label(frame) {
    const minute = 60 * base - dropped;
    const [tens, rest] = [Math.floor(frame / (10 * minute + dropped)), frame % (10 * minute + dropped)];
    const place = frame + dropped * (9 * tens + Math.floor(Math.max(0, rest - dropped) / minute));
    const second = Math.floor(place / base) % DAY;
    const clock = [second / 3600, (second / 60) % 60, second % 60].map((part) => two(Math.floor(part)));
    return `${clock.join(":")}${dropped ? ";" : ":"}${two(place % base)}`;
  }

  const fields = (text) => text.match(/\d+/g).map(Number);
  const origin = count(fields(first));
  const at = (seconds) => label(origin + nearest(seconds * rate));

  // What is typed replaces the end of the label at `now`. Separators may be left out.
  // A time as the cards show it, such as 0:17.4, counts from the start of the video.
  function timeOf(typed, now) {
    if (/^(\d+:){1,2}\d\d\.\d$/.test(typed)) {
      const elapsed = typed.split(":").reduce((seconds, part) => 60 * seconds + Number(part), 0);
      return elapsed < asset.duration ? elapsed : null;
    }
    if (!/^\d+([:;. ]\d+){0,3}$/.test(typed)) return null;
    const given = /\D/.test(typed) ? fields(typed) : typed.split(/(?=(?:\d\d)+$)/).map(Number);
    const wanted = [...fields(at(now)).slice(0, 4 - given.length), ...given];
    if (String(fields(label(count(wanted)))) !== String(wanted)) return null;
    const day = count([24, 0, 0, 0]);
    const time = ((count(wanted) - origin + day) % day) / rate;
    return time < asset.duration ? time : null;
  }

  return { at, timeOf, lasting: (start, end) => label(nearest(end * rate) - nearest(start * rate)) };
}

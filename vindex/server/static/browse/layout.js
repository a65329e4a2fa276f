// Computes where each tile of a grid lies, so that only the tiles on the screen need to be in the document.

const HEADING = 48;
const CAPTION = 52;
// Browsers cut elements off at 17 to 33 million device pixels. A taller grid scrolls faster instead.
const MOST_PIXELS = 4_000_000;

// `groups` are [{ title, count }], in order. One without a title has no heading.
export function layoutOf(groups, width) {
  const [least, gap] = width < 600 ? [140, 10] : [210, 16];
  const columns = Math.max(1, Math.floor((width + gap) / (least + gap)));
  const tile = (width - gap * (columns - 1)) / columns;
  const pitch = Math.round((tile * 9) / 16) + CAPTION + gap;
  let [height, count] = [0, 0];
  const sections = groups.map((group) => {
    const section = { ...group, first: count, top: height, body: height + (group.title ? HEADING : 0) };
    height = section.body + Math.ceil(group.count / columns) * pitch;
    count += group.count;
    return section;
  });
  const sectionOf = (index) => sections.findLast((section) => section.first <= index);
  const rowStart = (section, row) => section.first + Math.max(0, Math.min(row, Math.ceil(section.count / columns) - 1)) * columns;
  const lastOf = (section, start) => Math.min(start + columns, section.first + section.count) - 1;

  function place(index) {
    const { first, body } = sectionOf(index);
    return { left: ((index - first) % columns) * (tile + gap), top: body + Math.floor((index - first) / columns) * pitch };
  }
  function rowAt(y) {
    const section = sections.findLast(({ top }) => top <= y) ?? sections[0];
    const start = rowStart(section, Math.floor((y - section.body) / pitch));
    return [start, lastOf(section, start)];
  }
  // The tile in the same column, a row up (-1) or down (1), or the nearest to it.
  function vertical(index, direction) {
    const [start, last] = rowAt(place(index).top);
    const beyond = direction > 0 ? last + 1 : start - 1;
    if (beyond < 0 || beyond >= count) return index;
    const [nextStart, nextLast] = rowAt(place(beyond).top);
    return Math.min(nextStart + index - start, nextLast);
  }
  const drawnHeight = Math.min(height, MOST_PIXELS);
  // How many of the grid's pixels go by for each that is scrolled.
  const speed = (screen) => (height > drawnHeight ? (height - screen) / (drawnHeight - screen) : 1);
  return {
    ...{ sections, count, tile, pitch, drawnHeight, place, rowAt, vertical },
    // `scrolled` is how far the element's top is above the screen's top. `depth` is that place in the whole grid.
    depthAt: (scrolled, screen) => scrolled + Math.max(0, Math.min(scrolled, drawnHeight - screen)) * (speed(screen) - 1),
    scrolledAt: (depth, screen) => depth - Math.max(0, Math.min(depth, height - screen)) * (1 - 1 / speed(screen)),
  };
}

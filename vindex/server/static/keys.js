// Which key presses are commands.

export const isShortcut = (event) =>
  !event.ctrlKey && !event.metaKey && !event.altKey && !event.target.matches("input, select, textarea");

export function focusSearch() {
  const box = document.getElementById("query");
  box.focus();
  box.select();
}

// Rewords the API's errors, which name parameters and ids, for people who see only the page.

const GONE = [
  [/has no select/, "Someone has removed that select."],
  [/no collection/, "Someone has deleted that collection."],
  [/has no asset/, "That video is no longer in the library."],
];
const PARAMETERS = {
  min_duration: "The shortest length",
  max_duration: "The longest length",
  recorded_from: "The first date",
  recorded_before: "The last date",
  handles: "The handles",
  map_path: "The path",
  clip_seconds: "The longest clip",
  total_seconds: "The running time",
  start: "The in point",
  end: "The out point",
  where: "The metadata filter",
  folder: "The folder",
  said: "The spoken words",
  shown: "The words on screen",
};

export function inPlainWords(message) {
  const gone = GONE.find(([pattern]) => pattern.test(message));
  if (gone) return gone[1];
  if (message.startsWith("The bounds of")) return "Compare with a number or a date, as in rating>=4.";
  // The API begins such an error with "Moment 1: ", "query." or "body.", and then the parameter.
  const rest = message.replace(/^(Moment \d+: |query\.|body\.)/, "");
  return rest.replace(/^\w+/, (word) => (Object.hasOwn(PARAMETERS, word) ? PARAMETERS[word] : word)).replace(": Input should be", " must be");
}

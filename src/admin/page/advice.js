// The card with advice.

import { element, item, name, pill, quiet } from "./dom.js";
import { cutList } from "./lists.js";

const SHOWN = 4;
const ADVICE_TITLES = {
  "give-code-caller": ["Give it a code caller", "gain"],
  "tool-loses": ["Loses money", "loss"],
  "app-loses": ["Loses money", "loss"],
  "near-deadline": ["Near the deadline", "warn"],
};

export function showAdvice({ advice }) {
  const items = advice.map(({ kind, app, tool, message, obstacles }) => {
    const [title, className] = ADVICE_TITLES[kind] ?? [kind, "quiet"];
    const subject = [
      name(tool ?? app, "subject"),
      tool === null ? quiet(" as a whole") : quiet(" in ", name(app)),
    ];
    const pills = [...obstacles.map((rule) => pill("warn", `Blocked by ${rule}`)), pill(className, title)];
    return item(subject, pills, element("p", "quiet", message));
  });
  cutList(
    "advice",
    items,
    SHOWN,
    "Nothing to advise. Advice on a tool or an app rests on at least 20 samples.",
  );
}

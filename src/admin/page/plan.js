// The card with each app's plan.

import { IN_DOLLARS, IN_TOKENS, tone } from "./amounts.js";
import { element, fill, item, joined, name, pill, quiet } from "./dom.js";
import { count, counted, DATE_AND_TIME, moment } from "./format.js";
import { cutList } from "./lists.js";

const SHOWN = 4;
const VERDICTS = {
  move: ["gain", "Move"],
  stay: ["quiet", "Stay"],
  too_little_data: ["quiet", "Too little data"],
};

export function showPlan({ apps, since, notes }) {
  cutList("plan", apps.map(appItem), SHOWN, "The history has no Messages request to plan from.");
  const start = since && `From the history since ${moment(since, DATE_AND_TIME)}.`;
  fill("plan-note", joined([start, ...notes], " ").join(""));
}

function appItem(plan) {
  const blockers = plan.blockers.map(({ rule, conversations, problem, remedy }) =>
    element(
      "p",
      "",
      pill("warn", rule),
      " ",
      name(problem),
      quiet(` ${remedy} In ${count(conversations)} of ${counted(plan.conversations, "conversation")}.`),
    ),
  );
  return item(
    [name(plan.app, "subject")],
    [pill(...VERDICTS[plan.verdict])],
    element("p", "quiet", plan.reason),
    ...(plan.to === null ? [] : [gain(plan)]),
    ...blockers,
    ...(plan.settings === null ? [] : [element("pre", "", plan.settings)]),
  );
}

function gain(plan) {
  const [unit, range, bill] =
    plan.monthly_billed_usd === null
      ? [IN_TOKENS, plan.estimated_monthly_gain_tokens, plan.monthly_billed_tokens]
      : [IN_DOLLARS, plan.estimated_monthly_gain_usd, plan.monthly_billed_usd];
  const tools = plan.tools.map((tool) => name(tool));
  const cap = range.low <= -bill ? " A loss is shown only up to the bill." : "";
  return element(
    "p",
    "",
    ...joined(tools, ", "),
    ` with ${plan.to} calls: a monthly gain of `,
    element("b", tone(range), unit.text(range.central)),
    quiet(` (${unit.span(range)}), on a bill of ${unit.text(bill)}.${cap}`),
  );
}

// The card with each app's plan.

import { IN_DOLLARS, IN_TOKENS, tone } from "./amounts.js";
import { element, fill, item, joined, name, pill, quiet } from "./dom.js";
import { count, counted, DATE_AND_TIME, moment } from "./format.js";
import { cutList } from "./lists.js";

const SHOWN = 3;

export function showPlan({ apps, since, notes }) {
  cutList("plan", apps.map(appItem), SHOWN, "The history has no Messages request to plan from.");
  const start = since && `From the history since ${moment(since, DATE_AND_TIME)}.`;
  const order = since && "Each step is priced after those before it.";
  fill("plan-note", joined([start, order, ...notes], " ").join(""));
}

function appItem(plan) {
  const [unit, bill] =
    plan.monthly_billed_usd === null
      ? [IN_TOKENS, plan.monthly_billed_tokens]
      : [IN_DOLLARS, plan.monthly_billed_usd];
  const period = plan.days === null ? "in less than a day" : "a month";
  const steps = plan.steps.map((step) =>
    element(
      "li",
      "",
      element("b", "", step.title),
      ": ",
      ...gain(step, unit),
      element("p", "quiet", name(`${step.evidence} ${step.change}`)),
    ),
  );
  const changesCaller = plan.steps.some(({ lever }) => lever === plan.to);
  const weighed = plan.to === null ? [] : [` With ${plan.to} calls: `, ...gain(plan, unit)];
  const warning = (label, { problem, remedy }, more = "") =>
    element("p", "", pill("warn", label), " ", name(problem), quiet(` ${remedy}${more}`));
  const all = counted(plan.conversations, "conversation");
  return item(
    [name(plan.app, "subject")],
    [
      quiet(
        `${unit.text(bill)}${unit === IN_DOLLARS && plan.monthly_unpriced_tokens > 0 ? " + no price" : ""} ${period}`,
      ),
    ],
    steps.length > 0 ? element("ol", "steps", ...steps) : element("p", "", "No step would clearly lower it."),
    ...(changesCaller ? [] : [element("p", "quiet", name(`PTC: ${plan.reason}`), ...weighed)]),
    ...plan.blockers.map((blocker) =>
      warning(blocker.rule, blocker, ` In ${count(blocker.conversations)} of ${all}.`),
    ),
    ...plan.slow_tools.map((slow) => warning("Near the deadline", slow)),
    ...(plan.settings === null ? [] : [element("pre", "", plan.settings)]),
  );
}

/** Of a step, or of the move that a plan has weighed. */
function gain({ estimated_monthly_gain_usd: usd, estimated_monthly_gain_tokens: tokens }, unit) {
  const range = usd ?? tokens;
  return [element("b", tone(range), unit.text(range.central)), quiet(` (${unit.span(range)})`)];
}

// The view of what would lower each app's bill, and of the trials that measure it.

import { filters, hasChosenPeriod, period, toView } from "../address.js";
import { IN_DOLLARS, IN_TOKENS, tone } from "../amounts.js";
import { card, element, figureLink, item, link, name, note, pill, quiet } from "../dom.js";
import { count, counted } from "../format.js";
import { list, pending } from "../lists.js";
import { watchHistory, watchStatus } from "../poll.js";
import { settingsBlock } from "../settings.js";
import { DATE_AND_TIME, moment, withLocalTimes } from "../time.js";
import { trialsCard } from "../trials.js";

const SHOWN = 5;
/** A plan reads single records. */
const PAUSE_MS = 10_000;

export function plan({ data: live }) {
  const trials = watchHistory("trials", period());
  // Without a period, a plan goes by the 30 days up to the last request, however long ago that was.
  const source = watchHistory("plan", hasChosenPeriod() ? period() : {}, PAUSE_MS);
  const { team, app: only } = filters();
  const inTeam = team && watchStatus().data?.apps.map(({ app }) => app);
  const ofApp = (rows) => rows.filter(({ app }) => app === (only ?? app) && (!team || inTeam?.includes(app)));
  const steps = ({ apps, since, notes }) => [
    list("plan", ofApp(apps), {
      keyOf: ({ app }) => app,
      draw: (it) => appItem(it, live),
      limit: SHOWN,
      whenEmpty: "The history has no Messages request to plan from.",
    }),
    note(
      since &&
        `From the history since ${moment(since, DATE_AND_TIME)}. Each step is priced after those before it. `,
      withLocalTimes(notes.join(" ")),
    ),
  ];
  const heading = [["What would lower the bill ", pill("estimated", "estimated")]];
  const cards = [
    trialsCard(ofApp(live.settings.trials), ofApp(trials.data ?? [])),
    card("plan-card", "", heading, source.data && (!team || inTeam) ? steps(source.data) : pending(source)),
  ];
  return { source, cards };
}

function appItem(plan, live) {
  const [unit, bill] =
    plan.monthly_billed_usd === null
      ? [IN_TOKENS, plan.monthly_billed_tokens]
      : [IN_DOLLARS, plan.monthly_billed_usd];
  const steps = plan.steps.map((step) =>
    element(
      "li",
      "",
      element("b", "", step.title),
      ": ",
      gain(step, unit),
      element("p", "quiet", name(withLocalTimes(`${step.evidence} ${step.change}`))),
    ),
  );
  const changesCaller = plan.steps.some(({ lever }) => lever === plan.to);
  const weighed = plan.to !== null && [` With ${plan.to} calls: `, gain(plan, unit)];
  const warning = (label, { problem, remedy }, more = "") =>
    element("p", "", pill("warn", label), " ", name(problem), quiet(` ${remedy}${more}`));
  const [all, costs] = [counted(plan.conversations, "conversation"), toView("costs", { app: plan.app })];
  return item(
    plan.app,
    link(costs, name(plan.app, "subject")),
    quiet(
      figureLink(costs, unit.text(bill)),
      unit === IN_DOLLARS && plan.monthly_unpriced_tokens > 0 && " + no price",
      plan.days === null ? " in less than a day" : " a month",
    ),
    steps.length > 0 ? element("ol", "steps", steps) : element("p", "", "No step would clearly lower it."),
    !changesCaller && element("p", "quiet", name(`PTC: ${plan.reason}`), weighed),
    plan.blockers.map((blocker) =>
      warning(blocker.rule, blocker, ` In ${count(blocker.conversations)} of ${all}.`),
    ),
    plan.slow_tools.map((slow) => warning("Near the deadline", slow)),
    plan.settings !== null && trialToPaste(plan, live),
  );
}

function trialToPaste({ app, settings: text }, { settings, mode, app_modes: appModes }) {
  const present = settings.trials.find((trial) => trial.app === app);
  if (present && text.includes(`name = "${present.name}"`)) {
    return element("p", "", `The trial ${present.name} is in the settings already.`);
  }
  const isObserved = (Object.hasOwn(appModes, app) ? appModes[app] : mode) === "observe";
  return [
    isObserved && element("p", "warn", "A trial runs only in enforce mode, and this app is in observe mode."),
    settingsBlock(
      settings,
      text,
      present && `An app has one trial, so put this in place of ${present.name} in`,
    ),
  ];
}

/** Of a step, or of the move that a plan has weighed. */
function gain({ estimated_monthly_gain_usd: usd, estimated_monthly_gain_tokens: tokens }, unit) {
  const range = usd ?? tokens;
  return [element("b", tone(range), unit.text(range.central)), quiet(" (", unit.span(range), ")")];
}

// Real panels with one mistake each, to show that the check of the drawn dashboards can fail.

import assert from "node:assert/strict";
import type { Dashboard, Panel } from "./drawing/types.ts";
import { panelsOf } from "./files.ts";

interface Mistake {
  /** The dashboard's uid ends with this. */
  on: "savings" | "history";
  panel: string;
  /** In the panel's JSON. */
  change: [right: string | RegExp, wrong: string];
  fault: RegExp;
}

const STAT = { on: "savings", panel: "Billed cost" } as const;
const TABLE = { on: "savings", panel: "Estimated saving by app" } as const;
const GRAPH = { on: "savings", panel: "Billed cost per hour, by app" } as const;
const SQL_TABLE = { on: "history", panel: "Measured saving for each conversation" } as const;

export const MISTAKES: Record<string, Mistake> = {
  "Broken PromQL": { ...STAT, change: ["sum(", "sum(("], fault: /query A failed: .*parse error/ },
  "Empty stat": { ...STAT, change: [/ptc_/g, "no_"], fault: /query A: no data.*draws no figure/s },
  "Empty table": { ...TABLE, change: [/ptc_/g, "no_"], fault: /query A: no data.*draws no figure/s },
  "Empty graph": { ...GRAPH, change: [/ptc_/g, "no_"], fault: /query A: no data.*draws no series/s },
  "Not a number": { ...GRAPH, change: ["3600 *", "NaN *"], fault: /not a finite number/ },
  "Unknown label": { ...GRAPH, change: ["{{app}}", "{{team}}"], fault: /no label team/ },
  "Invisible series": {
    ...GRAPH,
    change: [/"fillOpacity":\d+/, '"fillOpacity":0'],
    fault: /draws no series/,
  },
  "Renamed field": {
    ...TABLE,
    change: [/Value #B/g, "Value #Z"],
    fault: /organize finds no field Value #Z.*Value #B has no heading/s,
  },
  "Unknown transformation": {
    ...TABLE,
    change: ['"merge"', '"mend"'],
    fault: /mend is unknown.*shows one of 4 frames/s,
  },
  "Unmatched override": {
    ...TABLE,
    change: ['"options":"Low"', '"options":"Least"'],
    fault: /override finds no field Least/,
  },
  "Unmatched order": {
    ...TABLE,
    change: ['"displayName":"Net', '"displayName":"Gross'],
    fault: /order finds no field Gross/,
  },
  "Options that throw": { ...STAT, change: ['"reduceOptions"', '"reduce"'], fault: /cannot be drawn/ },
  "Narrow column": {
    ...TABLE,
    change: [/(?<="custom.width","value":)\d+/, "60"],
    fault: /text Net saving is cut off/,
  },
  "Wide column": {
    ...TABLE,
    change: [/(?<="custom.width","value":)\d+/, "900"],
    fault: /wider than the panel/,
  },
  "Narrow panel for its title": { ...STAT, change: [/"w":\d+/, '"w":3'], fault: /title is cut off/ },
  "Broken SQL": {
    ...SQL_TABLE,
    change: ["ptc_trial_results", "ptc_results"],
    fault: /query A failed: .*does not exist/,
  },
  "Empty SQL": {
    ...SQL_TABLE,
    change: ["WHERE ", "WHERE false AND "],
    fault: /query A: no data.*draws no figure/s,
  },
  "Empty column": {
    ...SQL_TABLE,
    change: ["measured_saving_usd_low", "NULL::float8"],
    fault: /no data in Low/,
  },
  "Empty cell": {
    ...SQL_TABLE,
    change: ['"noValue","value":"–"', '"unit","value":"none"'],
    fault: /text for an empty table/,
  },
};

/** A dashboard with a panel for each of its mistakes, which has the mistake's name for a title. */
export function withMistakes(dashboard: Dashboard): Dashboard {
  const mistakes = Object.entries(MISTAKES).filter(([, { on }]) => dashboard.uid.endsWith(on));
  const panels = mistakes.map(([title, { panel, change }], id): Panel => {
    const original = panelsOf(dashboard).find((it) => it.title === panel) ?? assert.fail(`no panel ${panel}`);
    return { ...JSON.parse(JSON.stringify(original).replace(...change)), title, id };
  });
  return { ...dashboard, panels };
}

// The dashboards' own queries, on series whose right answer is known.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { panels } from "./support/files.ts";
import { interpolate } from "./support/promql.ts";
import { promtool, scratch } from "./support/tools.ts";

interface Figure {
  panel: string;
  /** Which of the panel's queries. */
  query?: number;
  chosen?: Record<string, string>;
  /** Whether to ask, with 1 for yes, if the value is NaN. promtool cannot compare that. */
  asksIfNaN?: boolean;
  /** Each row's labels with its value. */
  shows: Record<string, number>;
}

/** `series` has one sample a minute. The time range is the hour that ends at minute 60. */
function check(series: Record<string, string>, figures: Figure[]) {
  const cases = figures.map(({ panel, query = 0, chosen, asksIfNaN, shows }) => {
    const { expr } = panels.find(({ title }) => title === panel).targets[query];
    const value = `(${interpolate(expr, chosen)})`;
    return {
      // promtool compares floats exactly.
      expr: asksIfNaN ? `${value} != bool ${value}` : `round(${value}, 0.001)`,
      eval_time: "60m",
      exp_samples: Object.entries(shows).map(([labels, value]) => ({ labels, value })),
    };
  });
  const input = Object.entries(series).map(([series, values]) => ({ series, values }));
  const file = join(scratch(), "figures.json");
  writeFileSync(
    file,
    JSON.stringify({ tests: [{ interval: "1m", input_series: input, promql_expr_test: cases }] }),
  );
  promtool(["test", "rules", file]);
}

test("cost adds up over replicas, through a restart, with and without a namespace", () => {
  check(
    {
      'ptc_billed_usd_total{namespace="shop", pod="a", app="sales", model="m"}': "500+1x60",
      'ptc_billed_usd_total{namespace="shop", pod="b", app="sales", model="n"}': "900+2x30 2+2x29",
      'ptc_billed_usd_total{instance="host", app="support", model="m"}': "0+4x60",
    },
    [
      { panel: "Billed cost", shows: { "{}": 420 } },
      { panel: "Billed cost", chosen: { namespace: "shop" }, shows: { "{}": 180 } },
      { panel: "Billed cost", chosen: { app: "sales", model: "m" }, shows: { "{}": 60 } },
      { panel: "Billed cost per hour, by app", shows: { '{app="sales"}': 180, '{app="support"}': 240 } },
    ],
  );
});

test("cost counts a series' first sample, and nothing from before the time range", () => {
  check(
    {
      'ptc_billed_usd_total{app="once"}': "_x40 7 stale",
      'ptc_billed_usd_total{app="twice"}': "_x40 2 5 stale",
      'ptc_billed_usd_total{app="rare"}': "_x50 3x9",
      'ptc_billed_usd_total{app="old"}': "900+1x60",
      'ptc_billed_usd_total{app="gap"}': "900+1x10 _x29 940+1x20",
      'ptc_billed_usd_total{app="restarted"}': "900x20 stale _x18 4x20",
      'ptc_billed_usd_total{app="gone"}': "900x10 stale",
    },
    Object.entries({ once: 7, twice: 5, rare: 3, old: 30, gap: 50, restarted: 4, ".*": 99 }).map(
      ([app, usd]) => ({ panel: "Billed cost", chosen: { app, __range: "30m" }, shows: { "{}": usd } }),
    ),
  );
});

test("the net saving can be negative, and leaves out container time and idle apps", () => {
  check(
    {
      'ptc_estimated_avoided_usd_total{app="sales", model="m"}': "0+3x60",
      'ptc_estimated_overhead_usd_total{app="sales", model="m"}': "0+1x60",
      'ptc_estimated_avoided_usd_total{app="support", model="m"}': "0+0x60",
      'ptc_estimated_overhead_usd_total{app="support", model="m"}': "0+5x60",
      'ptc_estimated_container_usd_total{app="sales", model="m"}': "0+1x60",
      'ptc_estimated_responses_total{app="sales", model="m"}': "0+1x60",
      'ptc_estimated_responses_total{app="support", model="m"}': "0+1x60",
      'ptc_estimated_avoided_usd_total{app="idle", model="m"}': "9x60",
      'ptc_estimated_overhead_usd_total{app="idle", model="m"}': "1x60",
      'ptc_estimated_responses_total{app="idle", model="m"}': "5x60",
    },
    [
      { panel: "Estimated net saving", shows: { "{}": -180 } },
      { panel: "Estimated saving per hour", shows: { "{}": -180 } },
      {
        panel: "Estimated saving by app",
        shows: { '{app="sales"}': 120, '{app="support"}': -300 },
      },
    ],
  );
});

test("the range adds up over replicas", () => {
  const shows = (query: number, value: number) => ({
    panel: "Estimated net saving",
    query,
    shows: { "{}": value },
  });
  check(
    {
      'ptc_estimated_avoided_usd_total{pod="a"}': "0+5x60",
      'ptc_estimated_avoided_low_usd_total{pod="a"}': "0+3x60",
      'ptc_estimated_avoided_high_usd_total{pod="a"}': "0+9x60",
      'ptc_estimated_overhead_usd_total{pod="a"}': "0+1x60",
      'ptc_estimated_overhead_high_usd_total{pod="a"}': "0+2x60",
      'ptc_estimated_avoided_usd_total{pod="b"}': "0+11x60",
      'ptc_estimated_avoided_low_usd_total{pod="b"}': "0+8x60",
      'ptc_estimated_avoided_high_usd_total{pod="b"}': "0+13x60",
      'ptc_estimated_overhead_usd_total{pod="b"}': "0+1x60",
      'ptc_estimated_overhead_high_usd_total{pod="b"}': "0+3x60",
    },
    [shows(0, 600 + 240), shows(1, 300 + 60), shows(2, 720 + 480)],
  );
});

test("a tool loses only where its whole range does, and one without a price goes by its tokens", () => {
  const tools = [
    ["big", "usd", 3, 4],
    ["unsure", "usd", 0, 2],
    ["small", "usd", 0, 0],
    ["small", "tokens", 5, 6],
    ["unpriced-big", "tokens", 3, 4],
    ["unpriced-small", "tokens", 0, 0],
  ] as const;
  const series = tools.flatMap(([tool, amount, avoided, high]) =>
    Object.entries({ avoided, avoided_high: high, overhead: 1 }).map(([part, step]) => [
      `ptc_estimated_tool_${part}_${amount}_total{app="a", tool="${tool}"}`,
      `0+${step}x60`,
    ]),
  );
  const row = (tool: string) => `{app="a", tool="${tool}"}`;
  check(Object.fromEntries(series), [
    { panel: "Estimated top tools", shows: { [row("big")]: 120 } },
    { panel: "Estimated top tools", query: 3, shows: { [row("unpriced-big")]: 120 } },
    { panel: "Estimated losing tools: call them directly", shows: { [row("small")]: -60 } },
    {
      panel: "Estimated losing tools: call them directly",
      query: 3,
      shows: { [row("small")]: 240, [row("unpriced-small")]: -60 },
    },
  ]);
});

test("traffic without any price shows as that, and not as no traffic", () => {
  check(
    {
      'ptc_unpriced_tokens_total{app="a", model="m"}': "0+9x60",
      'ptc_estimated_overhead_tokens_total{app="a", model="m"}': "0+9x60",
    },
    ["Billed cost", "Estimated net saving"].map((panel) => ({ panel, asksIfNaN: true, shows: { "{}": 1 } })),
  );
});

test("the cache hit rate is weighted by tokens, counts writes, and leaves output out", () => {
  check(
    {
      'ptc_billed_tokens_total{pod="a", class="cache_read"}': "0+50x60",
      'ptc_billed_tokens_total{pod="b", class="cache_write_5m"}': "0+100x60",
      'ptc_billed_tokens_total{pod="b", class="input"}': "0+50x60",
      'ptc_billed_tokens_total{pod="b", class="output"}': "0+999x60",
    },
    [{ panel: "Cache hit rate", shows: { "{}": 0.25 } }],
  );
});

test("an unpriced model does not lower a cohort's cost for each response", () => {
  check(
    {
      'ptc_billed_usd_total{calling="direct", model="priced"}': "0+2x60",
      'ptc_billed_responses_total{calling="direct", model="priced"}': "0+1x60",
      'ptc_billed_responses_total{calling="direct", model="new"}': "0+9x60",
    },
    [{ panel: "Cohorts", query: 2, shows: { '{calling="direct"}': 2 } }],
  );
});

test("an idle gateway shows no share and no percentile, rather than NaN", () => {
  check(
    {
      'ptc_requests_total{route="messages", outcome="cut"}': "0x60",
      'ptc_own_time_seconds_bucket{le="0.1"}': "0x60",
      'ptc_own_time_seconds_bucket{le="+Inf"}': "0x60",
    },
    [
      { panel: "Requests", shows: { "{}": 0 } },
      { panel: "Failed", shows: {} },
      { panel: "Own time, p99", shows: {} },
    ],
  );
});

test("refusals are filtered by app, and count those before a series' first scrape", () => {
  check(
    {
      'ptc_findings_total{app="new", rule="r", action="deny"}': "_x40 30x19",
      'ptc_findings_total{app="old", rule="r", action="deny"}': "500+1x60",
      'ptc_findings_total{app="fixed", rule="r", action="deny"}': "9x60",
    },
    [
      { panel: "Refusals by app", shows: { '{app="new", rule="r"}': 30, '{app="old", rule="r"}': 60 } },
      { panel: "Refusals by app", chosen: { app: "new" }, shows: { '{app="new", rule="r"}': 30 } },
    ],
  );
});

test("other programs' memory is left out", () => {
  check(
    {
      'ptc_build_info{job="gateway", instance="a", version="1"}': "1x60",
      'process_resident_memory_bytes{job="gateway", instance="a"}': "20x60",
      'process_resident_memory_bytes{job="database", instance="b"}': "9000x60",
    },
    [{ panel: "Memory per replica", shows: { "{}": 20 } }],
  );
});

// A query's result in the frames that Grafana's Prometheus data source makes of it.

import assert from "node:assert/strict";
import type { DataFrameDTO, FieldDTO, FieldType } from "@grafana/data";
import { interpolate } from "../promql.ts";
import type { Period } from "../sql.ts";
import type { Prometheus } from "../stack.ts";
import type { PrometheusTarget } from "./types.ts";

export interface PrometheusSource {
  api: Prometheus;
  /** The data source's "scrape interval" in seconds, which is a graph's step in so short a period. */
  interval: number;
  chosen?: Record<string, string>;
}

type Sample = [seconds: number, value: string];

interface Series {
  labels: Record<string, string>;
  samples: Sample[];
}

const field = (name: string, type: `${FieldType}`, values: unknown[]): FieldDTO => ({
  name,
  type: type as FieldType,
  values,
});
const times = (samples: Sample[]) =>
  field(
    "Time",
    "time",
    samples.map(([seconds]) => seconds * 1000),
  );
const numbers = (name: string, samples: Sample[]) =>
  field(
    name,
    "number",
    samples.map(([, value]) => Number(value)),
  );

async function run({ api, interval, chosen }: PrometheusSource, target: PrometheusTarget, period: Period) {
  const [from, to] = [period.from / 1000, period.to / 1000];
  const windows = { __range: `${Math.round(to - from)}s`, __rate_interval: `${4 * interval}s` };
  const query = interpolate(target.expr, { ...windows, ...chosen });
  const onStep = (seconds: number) => `${seconds - (seconds % interval)}`;
  const { result } = target.instant
    ? await api("query", { query, time: `${to}` })
    : await api("query_range", { query, start: onStep(from), end: onStep(to), step: `${interval}` });
  return (result as { metric: Series["labels"]; value: Sample; values?: Sample[] }[]).map(
    ({ metric, value, values = [value] }): Series => ({ labels: metric, samples: values }),
  );
}

function table(series: Series[], valueName: string): FieldDTO[] {
  const names = [...new Set(series.flatMap(({ labels }) => Object.keys(labels)))].sort();
  const samples = series.flatMap(({ samples }) => samples);
  const column = (name: string) =>
    field(
      name,
      "string",
      series.map(({ labels }) => labels[name] ?? ""),
    );
  return [times(samples), ...names.map(column), numbers(valueName, samples)];
}

function legend(format: string, labels: Series["labels"]) {
  return format.replace(
    /\{\{(\w+)\}\}/g,
    (_, name) => labels[name] ?? assert.fail(`a series has no label ${name}`),
  );
}

/** `isAlone` says whether it is its panel's only query. */
export async function prometheusFrames(
  source: PrometheusSource,
  target: PrometheusTarget,
  period: Period,
  isAlone: boolean,
): Promise<DataFrameDTO[]> {
  const { refId, format, instant, legendFormat = "" } = target;
  const series = await run(source, target, period);
  if (format === "table") {
    return [{ refId, fields: table(series, isAlone ? "Value" : `Value #${refId}`) }];
  }
  return series.map(({ labels, samples }) => ({
    refId,
    fields: [
      { ...times(samples), config: instant ? {} : { interval: source.interval * 1000 } },
      { ...numbers("Value", samples), labels, config: { displayNameFromDS: legend(legendFormat, labels) } },
    ],
  }));
}

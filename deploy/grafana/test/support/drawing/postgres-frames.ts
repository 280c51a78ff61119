// A query's result in the frame that Grafana's PostgreSQL data source makes of it.

import type { DataFrameDTO, FieldDTO, FieldType } from "@grafana/data";
import { type Postgres, READER } from "../postgres.ts";
import { interpolate, type Period } from "../sql.ts";
import type { SqlTarget } from "./types.ts";

type Row = Record<string, unknown>;

function fieldType(sqlType: string) {
  const isNumber = /^(bigint|integer|numeric|double precision)$/.test(sqlType);
  return (isNumber ? "number" : sqlType.startsWith("timestamp") ? "time" : "string") as FieldType;
}

function column(name: string, type: FieldType, rows: Row[]): FieldDTO {
  return {
    name,
    type,
    values: rows.map((row) => (type === "time" ? Date.parse(`${row[name]}`) : row[name])),
  };
}

/** From rows of `time`, `metric` and `value` to a column for each metric. */
function widen(rows: Row[]): FieldDTO[] {
  const metrics = [...new Set(rows.map(({ metric }) => `${metric}`))].sort();
  const wide = [...Map.groupBy(rows, ({ time }) => time)].map(([time, group]) => ({
    ...Object.fromEntries(
      metrics.map((name) => [name, group.find((it) => it.metric === name)?.value ?? null]),
    ),
    time,
  }));
  return [
    column("time", "time" as FieldType, wide),
    ...metrics.map((name) => column(name, "number" as FieldType, wide)),
  ];
}

export function postgresFrames(postgres: Postgres, target: SqlTarget, period: Period): DataFrameDTO[] {
  const sql = interpolate(target.rawSql, period);
  const [columns, rows] = [postgres.columns(READER, sql), postgres.rows(READER, sql)];
  const isLong = target.format === "time_series" && columns.some(({ name }) => name === "metric");
  const fields = isLong ? widen(rows) : columns.map(({ name, type }) => column(name, fieldType(type), rows));
  return [{ refId: target.refId, fields }];
}

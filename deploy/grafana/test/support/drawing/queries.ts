// Runs a dashboard's queries.

import type { DataFrameDTO } from "@grafana/data";
import { panelsOf } from "../files.ts";
import type { Postgres } from "../postgres.ts";
import type { Period } from "../sql.ts";
import { postgresFrames } from "./postgres-frames.ts";
import { type PrometheusSource, prometheusFrames } from "./prometheus-frames.ts";
import type { Answer, Dashboard, Panel, Scene } from "./types.ts";

export interface Sources {
  prometheus: PrometheusSource;
  postgres: Postgres;
}

/** A column of NULL counts as empty, though others beside it have figures. */
function faultsIn(frames: DataFrameDTO[]): string[] {
  const fields = frames.flatMap(({ fields }) => fields).filter(({ type }) => type === "number");
  if (fields.every(({ values = [] }) => values.length === 0)) return ["no data"];
  return fields.flatMap(({ name, values = [] }) => {
    const known = values.filter((value) => value !== null);
    if (known.length === 0) return [`no data in ${name}`];
    return known.every(Number.isFinite) ? [] : [`${name} is not a finite number`];
  });
}

async function answer({ targets }: Panel, sources: Sources, period: Period): Promise<Answer> {
  const { frames, faults }: Answer = { frames: [], faults: [] };
  for (const target of targets) {
    try {
      const found =
        "rawSql" in target
          ? postgresFrames(sources.postgres, target, period)
          : await prometheusFrames(sources.prometheus, target, period, targets.length === 1);
      frames.push(...found);
      faults.push(...faultsIn(found).map((fault) => `query ${target.refId}: ${fault}`));
    } catch (error) {
      faults.push(`query ${target.refId} failed: ${(error as Error).message}`);
    }
  }
  return { frames, faults };
}

export async function query(dashboard: Dashboard, sources: Sources, period: Period): Promise<Scene> {
  const answers: Scene["answers"] = {};
  for (const panel of panelsOf(dashboard)) answers[panel.id] = await answer(panel, sources, period);
  return { dashboard, period, answers, opensRows: true };
}

/** Each after its panel's title. */
export function queryFaults({ dashboard, answers }: Scene): string[] {
  return panelsOf(dashboard).flatMap(
    ({ id, title }) => answers[id]?.faults.map((it) => `${title}: ${it}`) ?? [],
  );
}

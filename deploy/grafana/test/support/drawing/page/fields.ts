// Applies a panel's transformations and field settings. Grafana passes over those that match no field.

import {
  applyFieldOverrides,
  cacheFieldDisplayNames,
  createDataFrame,
  type DataFrame,
  type DataTransformerConfig,
  FieldConfigOptionsRegistry,
  type FieldConfigPropertyItem,
  FieldType,
  type GrafanaTheme2,
  getFieldDisplayName,
  getFieldMatcher,
  identityOverrideProcessor,
  standardTransformers,
  standardTransformersRegistry,
  type ThresholdsConfig,
  type TransformerRegistryItem,
  transformDataFrame,
} from "@grafana/data";
import type { TableOptions } from "@grafana/schema";
import { lastValueFrom } from "rxjs";
import type { Answer, Panel } from "../types.ts";

// Grafana's application fills the registries. Their editors are not needed to draw.
standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(standardTransformers))].map(
    (it) => ({ id: it.id, name: it.name, transformation: async () => it }) as TransformerRegistryItem,
  ),
);

/** JSON has null for the lowest step's -Infinity. */
function withBase(thresholds?: ThresholdsConfig) {
  return (
    thresholds && {
      ...thresholds,
      steps: thresholds.steps.map((it) => ({ ...it, value: it.value ?? -Infinity })),
    }
  );
}

/** Has each setting that the panel uses. Whether Grafana knows it is for the schema's test to say. */
function settingsOf({ fieldConfig: { defaults, overrides } }: Panel) {
  const { custom = {}, ...standard } = defaults;
  const ids = new Set([
    ...Object.keys(standard),
    ...Object.keys(custom).map((name) => `custom.${name}`),
    ...overrides.flatMap(({ properties }) => properties.map(({ id }) => id)),
  ]);
  const setting = (id: string): FieldConfigPropertyItem => ({
    id,
    name: id,
    path: id.replace(/^custom\./, ""),
    isCustom: id.startsWith("custom."),
    process: id === "thresholds" ? withBase : identityOverrideProcessor,
    shouldApply: ({ type }) => type !== FieldType.time,
    editor: () => null,
    override: () => null,
  });
  return new FieldConfigOptionsRegistry(() => [...ids].map(setting));
}

/** The fields that each kind of transformation reads. */
const READS: Record<string, (options: DataTransformerConfig["options"]) => string[]> = {
  merge: () => [],
  organize: ({ excludeByName, indexByName, renameByName }) =>
    Object.keys({ ...excludeByName, ...indexByName, ...renameByName }),
  sortBy: ({ sort }) => sort.map(({ field }: { field: string }) => field),
};

function missing(names: string[], frames: DataFrame[]): string[] {
  const present = frames.flatMap((frame) => frame.fields.map((it) => getFieldDisplayName(it, frame, frames)));
  return names.filter((name) => !present.includes(name));
}

function unmatchedOverrides({ fieldConfig, targets }: Panel, frames: DataFrame[]): string[] {
  // A series that is named after a label's value comes and goes with the traffic.
  const namesVary = targets.some((it) => "legendFormat" in it && it.legendFormat?.includes("{{"));
  return fieldConfig.overrides
    .map(({ matcher }) => matcher)
    .filter(({ id }) => !(namesVary && id === "byName"))
    .filter(
      (it) =>
        !frames.some((frame) => frame.fields.some((field) => getFieldMatcher(it)(field, frame, frames))),
    )
    .map(({ options }) => options);
}

export async function prepare(panel: Panel, answer: Answer, theme: GrafanaTheme2, timeZone: string) {
  const faults: string[] = [];
  const report = (what: string, names: string[]) =>
    faults.push(...names.map((name) => `${what} finds no field ${name}`));

  let data = answer.frames.map((frame) => createDataFrame(frame));
  for (const step of panel.transformations ?? []) {
    const reads = READS[step.id];
    if (reads) report(step.id, missing(reads(step.options), data));
    else faults.push(`the transformation ${step.id} is unknown`);
    data = await lastValueFrom(transformDataFrame([step], data));
  }
  report("an override", unmatchedOverrides(panel, data));
  if (panel.type === "table") {
    const { sortBy = [] } = panel.options as TableOptions;
    report(
      "the table's order",
      missing(
        sortBy.map((it) => it.displayName),
        data,
      ),
    );
    if (data.length > 1) faults.push(`the table shows one of ${data.length} frames`);
  }

  const frames = applyFieldOverrides({
    data,
    fieldConfig: panel.fieldConfig,
    fieldConfigRegistry: settingsOf(panel),
    replaceVariables: (text) => text,
    theme,
    timeZone,
  });
  cacheFieldDisplayNames(frames);
  return { frames, faults };
}

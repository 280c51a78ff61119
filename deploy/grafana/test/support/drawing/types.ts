// What passes between the tests and the page that draws a dashboard.

import type { DataFrameDTO, DataTransformerConfig, FieldConfigSource } from "@grafana/data";
import type { GridPos, VariableModel } from "@grafana/schema";
import type { Period } from "../sql.ts";

export interface PrometheusTarget {
  refId: string;
  expr: string;
  instant?: boolean;
  format?: string;
  legendFormat?: string;
}

export interface SqlTarget {
  refId: string;
  rawSql: string;
  format: "table" | "time_series";
}

export interface Panel {
  type: "stat" | "table" | "timeseries";
  id: number;
  title: string;
  description: string;
  gridPos: GridPos;
  targets: (PrometheusTarget | SqlTarget)[];
  transformations?: DataTransformerConfig[];
  fieldConfig: FieldConfigSource;
  options: unknown;
}

export interface Row {
  type: "row";
  id: number;
  title: string;
  collapsed: boolean;
  /** Its panels while it is collapsed. Otherwise they follow it. */
  panels: Panel[];
}

export interface Dashboard {
  uid: string;
  title: string;
  panels: (Panel | Row)[];
  templating?: { list?: VariableModel[] };
}

export interface Answer {
  frames: DataFrameDTO[];
  /** Queries that failed, or gave nothing to draw. */
  faults: string[];
}

export interface Scene {
  dashboard: Dashboard;
  period: Period;
  /** By the panel's id. */
  answers: Record<number, Answer>;
  opensRows: boolean;
}

declare global {
  interface Window {
    /** Draws the scene, and returns each fault after its panel's title. */
    draw(scene: Scene): Promise<string[]>;
  }
}

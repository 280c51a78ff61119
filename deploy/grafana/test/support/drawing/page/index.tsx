// The page: a dashboard's rows and panels on Grafana's grid.

import { createTheme, type DataFrame, ThemeContext } from "@grafana/data";
import { GlobalStyles, Icon, Text } from "@grafana/ui";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import type { Panel, Row, Scene } from "../types.ts";
import { prepare } from "./fields.ts";
import { inspect } from "./inspect.ts";
import { PanelView } from "./panel.tsx";

const [COLUMNS, LINE, GAP, MARGIN] = [24, 30, 8, 16];
const theme = createTheme({ colors: { mode: "dark" } });

function RowTitle({ row, isOpen }: { row: Row; isOpen: boolean }) {
  return (
    <div style={{ display: "flex", alignItems: "center", gap: GAP, width: "100%", height: LINE }}>
      <Icon name={isOpen ? "angle-down" : "angle-right"} />
      <Text variant="h5">{row.title}</Text>
      {!isOpen && <Text color="secondary">({row.panels.length} panels)</Text>}
    </div>
  );
}

/** The panels flow from left to right. That is their place, since a test has each line fill the grid. */
function Grid({
  scene,
  items,
  frames,
}: {
  scene: Scene;
  items: (Panel | Row)[];
  frames: Map<Panel, DataFrame[]>;
}) {
  const column = (window.innerWidth - 2 * MARGIN + GAP) / COLUMNS;
  return (
    <main style={{ display: "flex", flexWrap: "wrap", gap: GAP, padding: MARGIN, width: window.innerWidth }}>
      {items.map((item) =>
        item.type === "row" ? (
          <RowTitle key={item.id} row={item} isOpen={scene.opensRows || !item.collapsed} />
        ) : (
          <div key={item.id} id={`panel-${item.id}`}>
            <PanelView
              panel={item}
              frames={frames.get(item) ?? []}
              period={scene.period}
              width={Math.floor(item.gridPos.w * column - GAP)}
              height={item.gridPos.h * (LINE + GAP) - GAP}
            />
          </div>
        ),
      )}
    </main>
  );
}

/** A graph is drawn only after its legend has been measured, which takes React several frames. */
async function settle() {
  let [before, quietFrames] = ["", 0];
  while (quietFrames < 10) {
    await new Promise(requestAnimationFrame);
    const now = document.body.innerHTML;
    [before, quietFrames] = [now, now === before ? quietFrames + 1 : 0];
  }
}

window.draw = async (scene) => {
  const items = scene.dashboard.panels.flatMap((item): (Panel | Row)[] =>
    item.type === "row" && scene.opensRows ? [item, ...item.panels] : [item],
  );
  const panels = items.filter((item) => item.type !== "row");
  const [frames, faults] = [new Map<Panel, DataFrame[]>(), new Map<Panel, string[]>()];
  for (const panel of panels) {
    const answer = scene.answers[panel.id] ?? { frames: [], faults: [] };
    const prepared = await prepare(panel, answer, theme, scene.period.zone);
    frames.set(panel, prepared.frames);
    faults.set(panel, [...answer.faults, ...prepared.faults]);
  }

  const root = createRoot(document.body.appendChild(document.createElement("div")));
  const show = (shown: typeof items) =>
    flushSync(() =>
      root.render(
        <ThemeContext value={theme}>
          <GlobalStyles />
          <Grid {...{ scene, frames }} items={shown} />
        </ThemeContext>,
      ),
    );
  // Panels measure text as they are drawn, so the fonts that the styles name must be there first.
  show([]);
  await Promise.all([400, 500].map((weight) => document.fonts.load(`${weight} 14px Inter`)));
  show(items);
  await settle();

  return panels.flatMap((panel) => {
    const element = document.getElementById(`panel-${panel.id}`) as Element;
    return [...(faults.get(panel) ?? []), ...inspect(element, panel)].map((it) => `${panel.title}: ${it}`);
  });
};

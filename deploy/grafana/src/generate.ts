// `npm run generate`: writes dashboards/*.json.

import { writeFileSync } from "node:fs";
import { files } from "./dashboards.ts";

for (const { path, text } of files) {
  writeFileSync(path, text);
}

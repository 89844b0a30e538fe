// npm run dashboards
import { writeFileSync } from "node:fs";
import { dashboards } from "./index.js";

for (const [path, dashboard] of Object.entries(dashboards)) writeFileSync(path, JSON.stringify(dashboard, null, 2));

import type { DashboardBuilder } from "@grafana/grafana-foundation-sdk/dashboard";
import { keepingUp } from "./keeping-up.js";
import { learning } from "./learning.js";

/** Each dashboard, by the file that Grafana reads it from. */
export const dashboards = {
  "metrics/grafana/dashboards/learning.json": numbered(learning),
  "metrics/grafana/dashboards/keeping-up.json": numbered(keepingUp),
};

/** The builders leave panels without ids, which links to a panel need. */
function numbered(builder: DashboardBuilder): object {
  const dashboard = builder.build();
  return { ...dashboard, panels: dashboard.panels?.map((panel, index) => ({ ...panel, id: index + 1 })) };
}

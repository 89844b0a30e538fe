import type { DashboardBuilder } from "@grafana/grafana-foundation-sdk/dashboard";
import { keepingUp } from "./keeping-up.js";
import { learning } from "./learning.js";

/** Each dashboard, by the file that Grafana reads it from. */
export const dashboards = {
  "metrics/grafana/dashboards/learning.json": numbered(learning),
  "metrics/grafana/dashboards/keeping-up.json": numbered(keepingUp),
};

/** The builders leave panels without ids, which links to a panel need, and hide the dashboard's links in a menu. */
function numbered(builder: DashboardBuilder): object {
  const dashboard = builder.build();
  const links = dashboard.links?.map(({ placement: _, ...link }) => link);
  return { ...dashboard, links, panels: dashboard.panels?.map((panel, index) => ({ ...panel, id: index + 1 })) };
}

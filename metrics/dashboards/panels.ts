import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import * as heatmap from "@grafana/grafana-foundation-sdk/heatmap";
import * as prometheus from "@grafana/grafana-foundation-sdk/prometheus";
import * as stat from "@grafana/grafana-foundation-sdk/stat";
import * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";
import { RUN, rate, TASK } from "./queries.js";

const SOURCE = { type: "prometheus", uid: "$datasource" };

interface Panel {
  title: string;
  description: string;
  unit?: string;
}

/** Queries by their legends. */
type Lines = Record<string, string>;

export function board(uid: string, title: string): dashboard.DashboardBuilder {
  const variable = (name: string, series: string) =>
    new dashboard.QueryVariableBuilder(name)
      .datasource(SOURCE)
      .query(`label_values(${series}, ${name})`)
      .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
      .sort(dashboard.VariableSort.AlphabeticalAsc)
      .multi(true)
      .includeAll(true)
      .allValue(".*")
      .current({ selected: true, text: "All", value: "$__all" });
  return new dashboard.DashboardBuilder(title)
    .uid(uid)
    .tags(["rollscore"])
    .time({ from: "now-30m", to: "now" })
    .refresh("10s")
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(
      new dashboard.DashboardLinkBuilder("rollscore")
        .type(dashboard.DashboardLinkType.Dashboards)
        .tags(["rollscore"])
        .includeVars(true)
        .keepTime(true),
    )
    .withVariable(new dashboard.DatasourceVariableBuilder("datasource").label("data source").type("prometheus"))
    .withVariable(variable("run", "rollscore_reward_count"))
    .withVariable(variable("task", `rollscore_reward_count{${RUN}}`));
}

export function row(title: string): dashboard.RowBuilder {
  return new dashboard.RowBuilder(title);
}

export function figure({ title, description, unit = "none" }: Panel, query: string): stat.PanelBuilder {
  return new stat.PanelBuilder()
    .title(title)
    .description(description)
    .datasource(SOURCE)
    .span(6)
    .height(4)
    .unit(unit)
    .colorMode(common.BigValueColorMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["lastNotNull"]))
    .targets(targets({ [title]: query }));
}

export function graph({ title, description, unit = "short" }: Panel, lines: Lines): timeseries.PanelBuilder {
  return new timeseries.PanelBuilder()
    .title(title)
    .description(description)
    .datasource(SOURCE)
    .span(8)
    .height(8)
    .unit(unit)
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .tooltip(new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi))
    .targets(targets(lines));
}

export function stack(panel: Panel, lines: Lines): timeseries.PanelBuilder {
  return graph(panel, lines)
    .min(0)
    .fillOpacity(60)
    .stacking(new common.StackingConfigBuilder().mode(common.StackingMode.Normal));
}

/** A histogram over time. Quantiles would interpolate values that binary rewards never take. */
export function distribution({ title, description }: Panel, histogram: string): heatmap.PanelBuilder {
  const buckets = new prometheus.DataqueryBuilder()
    .refId("A")
    .expr(rate(`${histogram}_bucket`, TASK, "le"))
    .format(prometheus.PromQueryFormat.Heatmap)
    .legendFormat("{{le}}");
  return new heatmap.PanelBuilder()
    .title(title)
    .description(description)
    .datasource(SOURCE)
    .span(8)
    .height(8)
    .maxDataPoints(120)
    .calculate(false)
    .rowsFrame(new heatmap.RowsHeatmapOptionsBuilder().layout(common.HeatmapCellLayout.Le))
    .withTarget(buckets);
}

function targets(lines: Lines): prometheus.DataqueryBuilder[] {
  return Object.entries(lines).map(([legend, query], index) =>
    new prometheus.DataqueryBuilder()
      .refId(String.fromCharCode(65 + index))
      .expr(query)
      .legendFormat(legend),
  );
}

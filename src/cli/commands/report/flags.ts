import type { Json } from "../../../util/json.js";
import type { PipelineFlags } from "../../pipeline-flags.js";
export interface ReportFlags extends PipelineFlags {
  json?: boolean;
  against?: string;
  prompts?: string;
  changes?: string;
  rightAbove?: Json;
}

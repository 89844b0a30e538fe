import type { Json } from "../../../util/json.js";
import type { PipelineFlags } from "../../pipeline-flags.js";

export interface CheckFlags extends PipelineFlags {
  sample?: Json;
  form?: string[];
  dryRun?: boolean;
  json?: boolean;
}

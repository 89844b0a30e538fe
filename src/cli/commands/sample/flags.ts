import type { PipelineFlags } from "../../pipeline-flags.js";
export interface SampleFlags extends PipelineFlags {
  baseUrl: string;
  model: string;
  apiKey?: string;
  endpoint: "chat" | "completions";
  system?: string;
  temperature?: number;
  topP?: number;
  maxTokens?: number;
  seed?: number;
  extraBody?: string[];
  concurrency: number;
  maxChoices?: number;
  retries: number;
  idleTimeout: string;
}

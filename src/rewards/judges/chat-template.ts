// A reward model's own chat template, for servers that take only text.

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Message } from "../../model/rollout.js";
import { unlessFails } from "../../util/errors.js";
import { isObject, type Json, type JsonObject, parseJson, valueAt } from "../../util/json.js";

export interface ChatTemplate {
  render(messages: Message[]): string;
  startToken: string;
}

const [CONFIG, TEMPLATE] = ["tokenizer_config.json", "chat_template.jinja"];
const loaded = new Map<string, ChatTemplate>();

export function hasTokenizer(folder: string): boolean {
  return existsSync(join(folder, CONFIG));
}

/** Where Hugging Face's libraries put a model that they have downloaded. */
export function cachedCopyOf(model: string): string {
  const { HF_HUB_CACHE, HF_HOME = join(homedir(), ".cache", "huggingface") } = process.env;
  const cached = join(HF_HUB_CACHE ?? join(HF_HOME, "hub"), `models--${model.replaceAll("/", "--")}`);
  return join(cached, "snapshots", unlessFails(() => readFileSync(join(cached, "refs", "main"), "utf8").trim()) ?? "");
}

/** From a folder as transformers saves it. A tokeniser without a template gives nothing. */
export function chatTemplateIn(folder: string): ChatTemplate | undefined {
  if (loaded.has(folder)) return loaded.get(folder);
  const config = parseJson(readFileSync(join(folder, CONFIG), "utf8")) as JsonObject;
  const own = join(folder, TEMPLATE);
  const source = existsSync(own) ? readFileSync(own, "utf8") : usualOf(config.chat_template);
  if (typeof source !== "string") return undefined;
  // Loaded here, since every worker would pay for it.
  const { Template }: typeof import("@huggingface/jinja") = createRequire(import.meta.url)("@huggingface/jinja");
  const template = new Template(source);
  const named = Object.entries(config).filter(([name]) => name.endsWith("_token"));
  const tokens = Object.fromEntries(
    named.map(([name, token]) => [name, (isObject(token) ? token.content : token) ?? ""]),
  );
  const render = (messages: Message[]): string =>
    template.render({ ...tokens, messages, add_generation_prompt: false });
  return loaded.set(folder, { render, startToken: String(tokens.bos_token ?? "") }).get(folder);
}

function usualOf(templates: Json | undefined): Json | undefined {
  if (!Array.isArray(templates)) return templates;
  return valueAt(
    templates.find((one) => valueAt(one, ["name"]) === "default"),
    ["template"],
  );
}

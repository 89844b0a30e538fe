import type * as z from "zod";
import { defineReward, type Reward, type RewardDefinition } from "./define.js";

interface Deferred<Options extends z.ZodObject> extends Omit<RewardDefinition<Options>, "options"> {
  options: () => Options;
}

/** Defines a reward whose schema is built on first use. Every worker loads every built-in, and each schema takes time. */
export function defineDeferred<Options extends z.ZodObject>({ options, ...rest }: Deferred<Options>): Reward<Options> {
  let schema: Options | undefined;
  return Object.defineProperty(defineReward<Options>(rest), "options", { get: () => (schema ??= options()) });
}

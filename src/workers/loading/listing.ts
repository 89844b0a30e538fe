import * as z from "zod";
import type { Registry } from "../../rewards/registry.js";
import type { RewardListing } from "../threads/protocol.js";

/** Describes a reward from its own option schema. */
export function listReward({
  name,
  description = "",
  options = z.object({}),
}: ReturnType<Registry["list"]>[number]): RewardListing {
  const { properties = {}, required = [] } = z.toJSONSchema(options, { io: "input", unrepresentable: "any" });
  const listed = Object.entries(properties).map(([option, property]) => {
    const schema = typeof property === "object" ? property : {};
    return {
      name: option,
      type: schema.enum?.join(" | ") ?? String(schema.type ?? "any"),
      default: schema.default,
      required: required.includes(option),
      description: schema.description ?? "",
    };
  });
  return { name, description, options: listed };
}

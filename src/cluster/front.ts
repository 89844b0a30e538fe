import type { Keeping } from "../server/keeper.js";
export function onCluster(_a: unknown, _b: unknown): Keeping {
  throw 1;
}

import * as z from "zod";
import { RewardError } from "../../../model/reward-error.js";
import type { Rollout } from "../../../model/rollout.js";
import { noReference } from "../../../records/fields.js";
import { messageOf } from "../../../util/errors.js";
import { type Json, jsonOrText } from "../../../util/json.js";
import { unknownName, validate } from "../../../util/validation.js";
import { type Check, INSTRUCTIONS } from "./instructions.js";

export interface NamedCheck {
  id: string;
  check: Check;
}

const schema = z
  .object({ instruction_id_list: z.array(z.string()).min(1), kwargs: z.array(z.unknown()).nullish() })
  .refine(
    ({ instruction_id_list: ids, kwargs }) => (kwargs ?? ids).length === ids.length,
    "kwargs needs one item for each instruction",
  );

/** A reference's instructions. Without a reference they are read from the record, where IFEval's own files have them. */
export function readInstructions(reference: Json | undefined, rollout: Rollout): Promise<NamedCheck[]> {
  const given = reference ?? ("instruction_id_list" in rollout.fields ? rollout.fields : undefined);
  if (given === undefined) {
    throw new RewardError("bad_reference", noReference(rollout.fields));
  }
  const { instruction_id_list, kwargs } = checked(
    schema,
    typeof given === "string" ? jsonOrText(given) : given,
    "reference",
  );
  return Promise.all(
    instruction_id_list.map(async (id, index) => {
      const instruction = Object.hasOwn(INSTRUCTIONS, id) ? INSTRUCTIONS[id] : undefined;
      if (instruction === undefined) {
        throw new RewardError("bad_reference", unknownName("instruction", id, Object.keys(INSTRUCTIONS)));
      }
      return { id, check: await instruction.build(checked(instruction.kwargs, kwargs?.[index] ?? {}, id)) };
    }),
  );
}

function checked<Schema extends z.ZodType>(shape: Schema, value: unknown, where: string): z.output<Schema> {
  try {
    return validate(shape, value, where);
  } catch (error) {
    throw new RewardError("bad_reference", messageOf(error));
  }
}

import * as z from "zod";
import { RewardError } from "../../../model/reward-error.js";
import type { Rollout } from "../../../model/rollout.js";
import { noReference } from "../../../records/fields.js";
import { messageOf } from "../../../util/errors.js";
import type { Json } from "../../../util/json.js";
import { isAbsent, isObject, valueAt } from "../../../util/json.js";
import { parseLiteral } from "../../../util/python-literal.js";
import { unknownName, validate } from "../../../util/validation.js";
import { FUNCTIONS } from "./functions.js";
import type { Check } from "./instruction.js";
import { INSTRUCTIONS } from "./instructions.js";
import { OPEN_INSTRUCT } from "./open-instruct.js";

export interface NamedCheck {
  id: string;
  check: Check;
}

const TYPES = new Map(Object.entries({ ...INSTRUCTIONS, ...OPEN_INSTRUCT, ...FUNCTIONS }));

const schema = z
  .object({ instruction_id_list: z.array(z.string()).min(1), kwargs: z.array(z.unknown()).nullish() })
  .refine(
    ({ instruction_id_list: ids, kwargs }) => (kwargs ?? ids).length === ids.length,
    "kwargs needs one item for each instruction",
  );

/** A reference's instructions. Without a reference they are read from the record, where IFEval's own files have them. */
export function readInstructions(reference: Json | undefined, rollout: Rollout): Promise<NamedCheck[]> {
  const { fields } = rollout;
  const given = reference ?? [fields, fields.verifier_metadata].find((one) => valueAt(one, ["instruction_id_list"]));
  if (given === undefined) throw new RewardError("bad_reference", noReference(fields));
  const found = unwrapped(given);
  const translated = fromOpenInstruct(found);
  const { instruction_id_list, kwargs } = checked(schema, translated ?? found, "reference");
  return Promise.all(
    instruction_id_list.map(async (id, index) => {
      const type = TYPES.get(id);
      if (type === undefined) throw new RewardError("bad_reference", unknownName("instruction", id, [...TYPES.keys()]));
      const check = await type.build(checked(type.kwargs, kwargs?.[index] ?? {}, id));
      return { id, check: translated !== undefined || id in OPEN_INSTRUCT ? withoutAnswerTags(check) : check };
    }),
  );
}

/** open-instruct's is a Python literal of a list, whose one item may be JSON text. */
function unwrapped(value: Json): Json {
  const inner =
    typeof value === "string"
      ? parseLiteral(value.trim())
      : Array.isArray(value) && value.length === 1
        ? value[0]
        : undefined;
  return inner === undefined ? value : unwrapped(inner);
}

function fromOpenInstruct(value: Json): Json | undefined {
  if (!isObject(value)) return undefined;
  if (!isAbsent(value.func_name)) return { instruction_id_list: [value.func_name ?? null], kwargs: [value] };
  return isAbsent(value.instruction_id)
    ? undefined
    : { instruction_id_list: value.instruction_id, kwargs: value.kwargs };
}

/** Its prompts ask for the reply in these tags. */
function withoutAnswerTags(check: Check): Check {
  return (text) => {
    const bare = text.replace(/<\/?answer>/g, "").trim();
    return bare !== "" && check(bare);
  };
}

function checked<Schema extends z.ZodType>(shape: Schema, value: unknown, where: string): z.output<Schema> {
  try {
    return validate(shape, value, where);
  } catch (error) {
    throw new RewardError("bad_reference", messageOf(error));
  }
}

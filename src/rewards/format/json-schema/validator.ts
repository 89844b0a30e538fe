// Compiles schemas with Hyperjump's validator, which has no way here to fetch anything.

import type { OutputUnit, SchemaObject } from "@hyperjump/json-schema/draft-2020-12";
import { RewardError } from "../../../model/reward-error.js";
import { clip, messageOf } from "../../../util/errors.js";
import { type JsonObject, stringifyJson } from "../../../util/json.js";

/** Says what is wrong with some JSON, if anything is. It throws for text that is not JSON. */
export type Validator = (text: string) => string | undefined;

let loading: ReturnType<typeof load> | undefined;

/** On first use, since every worker would pay for it. */
async function load(): Promise<typeof import("@hyperjump/json-schema/draft-2020-12")> {
  const [{ removeUriSchemePlugin }, library] = await Promise.all([
    import("@hyperjump/browser"),
    import("@hyperjump/json-schema/draft-2020-12"),
    import("@hyperjump/json-schema/draft-2019-09"),
    import("@hyperjump/json-schema/draft-07"),
    import("@hyperjump/json-schema/draft-06"),
    import("@hyperjump/json-schema/draft-04"),
  ]);
  for (const scheme of ["http", "https", "file"]) removeUriSchemePlugin(scheme);
  library.setMetaSchemaOutputFormat("BASIC");
  return library;
}

/** A schema that names no draft has the first that it is valid in. */
const DRAFTS = Object.entries({
  "2020-12": "https://json-schema.org/draft/2020-12/schema",
  "draft-07": "http://json-schema.org/draft-07/schema",
  "draft-04": "http://json-schema.org/draft-04/schema",
  "2019-09": "https://json-schema.org/draft/2019-09/schema",
  "draft-06": "http://json-schema.org/draft-06/schema",
});
let count = 0;

/** Every reference is resolved now. Otherwise a reply could go unscored by reaching a broken one. */
export async function compile({ $schema, ...schema }: JsonObject): Promise<Validator> {
  loading ??= load();
  const { registerSchema, unregisterSchema, validate } = await loading;
  const named = DRAFTS.filter(([name]) => String($schema).includes(name));
  let fault: { output?: { errors?: OutputUnit[] } } | undefined;
  for (const [, draft] of named.length > 0 ? named : DRAFTS.slice(0, 3)) {
    const address = `https://reference.invalid/${count++}`;
    try {
      registerSchema(JSON.parse(stringifyJson(schema)) as SchemaObject, address, draft);
      const check = await validate(address);
      return (text) => {
        const output = check(JSON.parse(text), "BASIC");
        return output.valid ? undefined : described(output.errors);
      };
    } catch (error) {
      fault ??= error as Error & typeof fault;
    } finally {
      unregisterSchema(address);
    }
  }
  const cause = fault?.output ? described(fault.output.errors) : messageOf(fault);
  throw new RewardError("bad_reference", `the schema cannot be used: ${clip(cause, 300)}`);
}

function described([first]: OutputUnit[] = []): string {
  const fragment = (address = ""): string => address.slice(address.indexOf("#"));
  return `${fragment(first?.instanceLocation)} fails ${fragment(first?.absoluteKeywordLocation)}`;
}

// What the tables of instruction types are built from.
import * as z from "zod";
import { oneOf } from "../../../util/validation.js";
import { occurrences } from "../../reading/python-text.js";

export type Check = (text: string) => boolean;

export interface Instruction<Kwargs extends z.ZodObject = z.ZodObject> {
  /** Other keys are ignored: tables give every instruction every key, as nulls. */
  kwargs: Kwargs;
  build(kwargs: z.output<Kwargs>): Check | Promise<Check>;
}

export function instruction<Shape extends z.ZodRawShape>(
  shape: Shape,
  build: Instruction<z.ZodObject<Shape>>["build"],
) {
  return { kwargs: z.object(shape), build };
}

export const count = z.int().min(0);
export const phrase = z.string().trim().min(1);
export const folded = phrase.toLowerCase();
export const relation = oneOf("relation", ["less than", "at least"]);

export function bounded(measure: (text: string) => number, how: z.output<typeof relation>, bound: number): Check {
  return (text) => (how === "less than" ? measure(text) < bound : measure(text) >= bound);
}

export function mentions(part: string): (text: string) => number {
  return (text) => occurrences(text.toLowerCase(), part);
}

/** One that has no arguments. */
export function plain(check: Check): Instruction {
  return instruction({}, () => check);
}

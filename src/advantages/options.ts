import * as z from "zod";

export const epsilon = z.number().min(0).default(1e-6).describe("Added to what is divided by, so that it is never 0.");

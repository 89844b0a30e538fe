import * as z from "zod";

export const epsilon = z.number().min(0).default(1e-6);

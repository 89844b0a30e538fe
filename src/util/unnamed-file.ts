import { randomUUID } from "node:crypto";
import { openSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Opens a temporary file. It has no name once it is open, so it goes with the process however that ends. */
export function unnamedFile(folder = tmpdir()): number {
  const path = join(folder, `rollscore-${randomUUID()}`);
  const file = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return file;
}

// npx jiti examples/report/dump.ts > dump.jsonl
import { simulatedRun } from "./run.js";

process.stdout.write(simulatedRun());

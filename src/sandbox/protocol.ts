// What rollscore and a sandbox's supervisor (python/sandbox) say to each other.
//
// On descriptor 3, rollscore sends `Setup` and the supervisor answers `{}`. Then, for each run, rollscore sends
// `{kind, limits}`, and the supervisor answers `Ending`, followed by the run's report, output and errors. The rest of
// the `Request` goes on descriptor 4, which only the process that needs it reads. Each message is a line of JSON.

/** In seconds and bytes, for all the processes of a run together. */
export interface Limits {
  cpu: number;
  /** Wall time in which nothing is running or waiting for a core. */
  idle: number;
  /** Resident memory and scratch files. */
  memory: number;
  /** Threads count too. */
  processes: number;
  file: number;
  output: number;
}

export interface Setup {
  user: number | null;
  /** Runs start in the first, and keep their outputs in the last. */
  scratch: string[];
}

/** A program with its standard input. What it should print never enters the sandbox. */
interface ScriptRequest {
  kind: "script";
  program: string;
  input: string;
}

/** A program in one process, and in another, a referee with the tests that call it. */
export interface TestsRequest {
  kind: "tests";
  program: string;
  /** Code that runs first in both processes. */
  prelude: string[];
  /** Code that the referee runs next. */
  setup: string[];
  snippets: string[];
  /** `{inputs, outputs}` as JSON text. */
  calls: string | null;
  entry_point: string | null;
  tolerance: number;
  /** How many tests earlier runs have decided. */
  skip: number;
  keep_going: boolean;
}

export interface RepositoryRequest {
  kind: "repository";
  original: string;
  changed: string;
  tree: string;
  patch: string | null;
  test_files: string[];
  command: string;
}

export type Request = ScriptRequest | TestsRequest | RepositoryRequest;

export interface Ending {
  /** The limit that it passed. */
  stopped: Exclude<keyof Limits, "file"> | null;
  /** The program's exit status, or the negative of the signal that ended it. */
  status: number;
  /** Whether the scratch folders are as they were, so that the sandbox can take another run. */
  untouched: boolean;
  sizes: [report: number, output: number, errors: number];
}

/** A line of a report. The first is `started`, unless the reference is at fault or the sandbox is broken. */
export type Finding = [
  outcome:
    | "started"
    | "bad_reference"
    | "loaded"
    | "not_loaded"
    | "passed"
    | "wrong"
    | "error"
    | "memory"
    | "broke"
    | "not_applied"
    | "finished",
  detail: string,
];

export interface Ran extends Pick<Ending, "stopped" | "status"> {
  report: Finding[];
  output: string;
  /** The end of standard error. */
  errors: string;
}

// What rollscore and a sandbox's supervisor (python/sandbox) say to each other.
//
// On descriptor 3, rollscore sends `Setup` and the supervisor answers `{}`. Then, for each run, rollscore sends
// `{kind, limits}`, and the supervisor answers `Ending`, followed by the run's report, output and errors. The rest of
// the `Request` goes on descriptor 4, which only the process that needs it reads. Each message is a line of JSON.

export type SandboxKind = "bubblewrap" | "landlock" | "none";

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
  /** Whom to become, if bubblewrap was started by root. */
  user: number | null;
  /** The only folders that can be written to. Runs start in the first. */
  scratch: string[];
  /** Where the files without names go, such as a run's output. */
  unnamed: string;
  landlock: { readable: string[]; filter: string; filter_with_signals: string; most_abi: number | null } | null;
}

/**
 * A program with its standard inputs. What it should print is never in the sandbox while it runs. For each input but the
 * last, the report has what it `printed`, up to the first run that did not plainly succeed.
 */
export interface ScriptRequest {
  kind: "script" | "executable";
  /** Python, or an executable in base64. */
  program: string;
  /** Statements to run before a script. Any of them may fail. */
  context: string[];
  inputs: string[];
  /** For a script: the contents of files, whose paths become its arguments. */
  arguments: string[];
  /** Whether input.txt and output.txt stand for the standard streams. */
  named_streams: boolean;
}

export function script(program: string, input: string, more?: Partial<ScriptRequest>): ScriptRequest {
  return { kind: "script", program, context: [], inputs: [input], arguments: [], named_streams: false, ...more };
}

/** A program in one process, and in another, a referee with the tests that call it. */
export interface TestsRequest {
  kind: "tests";
  program: string;
  context: string[];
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
    | "unavailable"
    | "printed"
    | "loaded"
    | "not_loaded"
    | "passed"
    | "wrong"
    | "error"
    | "memory"
    | "broke"
    | "not_applied"
    | "failed"
    | "tampered"
    | "finished",
  detail: string,
];

export interface Ran extends Pick<Ending, "stopped" | "status"> {
  sandbox: SandboxKind;
  report: Finding[];
  output: string;
  /** The end of standard error. */
  errors: string;
}

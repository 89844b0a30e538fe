// The pipeline for programs: rollouts in, finished groups out.

import {
  concatWith,
  connect,
  defer,
  EMPTY,
  finalize,
  map,
  mergeAll,
  mergeMap,
  type Observable,
  type OperatorFunction,
  pipe,
  startWith,
  take,
  throwError,
} from "rxjs";
import type { Config } from "../config/schema.js";
import { resolveSettings } from "../config/settings.js";
import { isLive, keepEarly, objectInput } from "../io/read/objects.js";
import type { Group } from "../model/output.js";
import type { Rejection } from "../model/rejection.js";
import type { RolloutSource } from "../model/rollout.js";
import { groupText } from "../model/row.js";
import { createLog } from "../telemetry/log.js";
import { parseJson } from "../util/json.js";
import type { Log } from "../util/log.js";
import { inputCredits } from "./credits.js";
import { Engine } from "./engine.js";
import { pull } from "./pull.js";
import { Stream } from "./stream.js";
import { refuseWholeSteps } from "./whole-steps.js";

export interface ScoreOptions {
  /** Hears of each record that gave no row. Without it, the first one stops the input and ends the run in an error. */
  onRejected?: (rejection: Pick<Rejection, "line" | "reason">) => void;
  /** Aborting stops the input. What was already taken is scored, and open groups close as `shutdown`. */
  signal?: AbortSignal;
  /** Where plug-ins' output goes. The default is standard error. */
  log?: Log;
}

/** What passes between two stages. It may change between releases. */
type Opaque<After extends string> = { readonly after?: After };

/** The stages for one stream of rollouts. */
export interface Stages {
  admit(source: RolloutSource): Observable<Opaque<"admit">>;
  score(): OperatorFunction<Opaque<"admit">, Opaque<"score">>;
  collect(): OperatorFunction<Opaque<"score">, Opaque<"collect">>;
  finish(): OperatorFunction<Opaque<"collect">, Group>;
  /** Pauses `admit` until the returned function is called. */
  hold(): () => void;
  /** Stops the threads. */
  close(): Promise<void>;
}

/**
 * Checks a configuration and starts its pool of threads.
 *
 * @example
 * const { admit, score, collect, finish, close } = await openPipeline({ group: { size: 8 } });
 * admit(rollouts).pipe(score(), collect(), finish(), finalize(close)).subscribe(train);
 */
export async function openPipeline(config: Config = {}, options: ScoreOptions = {}): Promise<Stages> {
  const { onRejected, signal, log = createLog() } = options;
  const engine = await Engine.start(resolveSettings(config), log);
  const credits = inputCredits(engine.settings, signal);

  let failure: Error | undefined;
  const rejected = ({ line, reason, continues }: Rejection): void => {
    if (onRejected === undefined) {
      failure ??= new Error(`record ${line} was rejected: ${reason}`);
      credits.close();
    } else if (!continues) onRejected({ line, reason });
  };
  // Only the source tells whether the stream is live, so the later stages look for it when their first event comes.
  let stream: Stream;
  const ofStream = <In, Out>(stage: (stream: Stream) => OperatorFunction<In, Out>): OperatorFunction<In, Out> =>
    connect((events) =>
      events.pipe(
        take(1),
        mergeMap((first) => events.pipe(startWith(first), stage(stream))),
      ),
    );
  return {
    admit: (source: RolloutSource) => {
      const own = new Stream(engine, { live: isLive(source), credits });
      stream = own;
      return defer(() => {
        if (isLive(source)) refuseWholeSteps(engine.settings, "an Observable or an asynchronous iterable");
        const early = keepEarly(source);
        return own.read([objectInput(early.records)]).pipe(finalize(early.release));
      });
    },
    score: () => ofStream((own) => own.score(rejected)),
    collect: () => ofStream((own) => own.collect()),
    finish: () =>
      pipe(
        ofStream((own) => own.finish()),
        mergeAll(),
        map((group) => parseJson(groupText(group, engine.settings.configHash)) as unknown as Group),
        concatWith(defer(() => (failure === undefined ? EMPTY : throwError(() => failure)))),
      ),
    hold() {
      const holder = {};
      credits.holdWhile(holder, true);
      return () => credits.holdWhile(holder, false);
    },
    close: () => {
      credits.close();
      return engine.close();
    },
  } as unknown as Stages;
}

/**
 * All the stages, on a pool that lasts as long as the loop over the result. A slow loop slows an iterable source.
 *
 * @example
 * for await (const group of scoreRollouts(rollouts, { group: { size: 8 } })) train(group);
 */
export function scoreRollouts(
  source: RolloutSource,
  config: Config = {},
  options: ScoreOptions = {},
): AsyncGenerator<Group, void> {
  return groupsOf(keepEarly(source), config, options);
}

async function* groupsOf(
  early: ReturnType<typeof keepEarly>,
  config: Config,
  options: ScoreOptions,
): AsyncGenerator<Group, void> {
  let stages: Stages | undefined;
  try {
    stages = await openPipeline(config, options);
    const { admit, score, collect, finish, hold } = stages;
    yield* pull(admit(early.records).pipe(score(), collect(), finish()), hold);
  } finally {
    early.release();
    await stages?.close();
  }
}

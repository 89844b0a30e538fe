export const Exit = {
  finished: 0,
  unfinished: 1,
  /** Bad usage or configuration. */
  usage: 2,
  /** Finished, but input was rejected or nothing could be scored. */
  incomplete: 3,
} as const;

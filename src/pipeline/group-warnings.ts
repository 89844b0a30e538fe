// Says, once each, where the input leaves it open which rollouts are one sampling.

import type { GroupAssignment } from "../model/assignment.js";
import { hasStep } from "../model/group-key.js";
import type { Log } from "../util/log.js";
import type { OpenGroup } from "./membership.js";

export class GroupWarnings {
  readonly #log: Log;
  /** The field that has set problems with the same text apart, if any has. */
  #distinction: string | undefined;
  #watchesFiles = true;
  #watchesSizes = true;

  constructor(log: Log) {
    this.#log = log;
  }

  assigned({ distinguishedBy }: GroupAssignment): void {
    this.#distinction ??= distinguishedBy;
  }

  /** Without a step or a size, files may be shards of one step as well as several steps. */
  joined(group: OpenGroup, { file }: GroupAssignment): void {
    group.firstFile ??= file;
    if (group.firstFile === file || !this.#watchesFiles) return;
    if (Number.isFinite(group.closesAt) || hasStep(group.key)) return;
    this.#watchesFiles = false;
    this.#log.warn(
      `rollouts of ${group.firstFile} and ${file} were merged into the same group, since they have no step. If these ` +
        `files are different steps, give the records a "step", name the files as in step_7.jsonl, or give --group-size`,
    );
  }

  /** One group of several shows that the field is shared. */
  closed({ joined, closedBy, late }: OpenGroup): void {
    const field = this.#distinction;
    if (field === undefined || !this.#watchesSizes || late || (joined === 1 && closedBy === "size")) return;
    this.#watchesSizes = false;
    if (joined > 1) return;
    this.#log.warn(
      `a group has one rollout, so its advantage is 0: rollouts of one prompt are grouped only if their "${field}" is ` +
        `the same. If each has its own, give --map id=${field}, or name the group with --map group=FIELD`,
    );
  }
}

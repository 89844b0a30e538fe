// Says, once each, where the input leaves it open which rollouts are one sampling.

import type { GroupAssignment } from "../model/assignment.js";
import { nameOf, stepOf } from "../model/group-key.js";
import type { Segment } from "../model/trajectory.js";
import type { Log } from "../util/log.js";
import type { OpenGroup } from "./membership.js";

export class GroupWarnings {
  readonly #log: Log;
  /** The field that has set problems with the same text apart, if any has. */
  #distinction: string | undefined;
  #watchesFiles = true;
  #watchesSizes = true;
  #watchesTrajectories = true;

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
    if (Number.isFinite(group.closesAt) || stepOf(group.key) !== undefined) return;
    this.#watchesFiles = false;
    this.#log.warn(
      `rollouts of ${group.firstFile} and ${file} were merged into the same group, since they have no step. If these ` +
        `files are different steps, give the records a "step", name the files as in step_7.jsonl, or give --group-size`,
    );
  }

  closed(group: OpenGroup): void {
    if (group.trajectories === undefined) this.#checkSize(group);
    else if (this.#watchesTrajectories && !group.late && group.closedBy !== "size") this.#checkTrajectories(group);
  }

  #checkTrajectories({ key, rows, segments = [], trajectories }: OpenGroup): void {
    const [first] = segments;
    const isBare = (segment: Segment | undefined): boolean =>
      segment?.trajectory === first?.trajectory && segment?.turn === undefined && segment?.last === undefined;
    if (trajectories?.lacksRows) {
      this.#log.warn(
        `a trajectory lacked some of its rows when its group closed (${nameOf(key)}). Turns count from 0, with no gaps. ` +
          `If each turn has its own prompt, name the group with --map group=FIELD. If "step" is the turn, give --map turn=step`,
      );
    } else if (rows > 1 && first !== undefined && segments.every(isBare)) {
      this.#log.warn(
        `all the rows of a group (${nameOf(key)}) name one trajectory, so they are one attempt and have no advantage. ` +
          `If each row is an attempt of its own, give --map trajectory=id`,
      );
    } else return;
    this.#watchesTrajectories = false;
  }

  /** One group of several shows that the field is shared. */
  #checkSize({ joined, closedBy, late }: OpenGroup): void {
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

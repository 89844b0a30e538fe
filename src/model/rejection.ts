import type { RejectionCode } from "../util/errors.js";
/** A line of input that gave no row. */
export interface Rejection {
  file: string;
  line: number;
  reason: string;
  text: string;
  /** Set on every piece but the last of a line too long to hold at once. */
  continues?: true;
  code?: RejectionCode | undefined;
  /** The input's field that is at fault, where one is. */
  field?: string | undefined;
}

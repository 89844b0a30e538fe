// Reads the rows of an Arrow record batch as the records that JSON Lines would have given.

import type { ArrowLayout, RecordRules, Records } from "../../model/layout.js";
import { columnKeys, holdsRows, rowOf } from "../../records/columns.js";
import { messageOf, RecordError } from "../../util/errors.js";
import type { JsonObject } from "../../util/json.js";
import { Allowance, ColumnReaders, objectOf, TooLarge } from "./values.js";

export function frameRecords({ frame, firstRow, rows }: ArrowLayout, { map, maxLineBytes }: RecordRules): Records {
  const allowance = new Allowance(maxLineBytes);
  const open = (): ((row: number) => JsonObject) => {
    const readers = new ColumnReaders(frame.body, frame.dictionaries, allowance);
    const keys = columnKeys(
      frame.columns.map(({ name }) => name),
      map,
    );
    const cells = objectOf(
      keys,
      frame.columns.map((column) => readers.next(column)),
    );
    return holdsRows(keys) ? (row) => rowOf(cells(row)) : cells;
  };
  let record: ((row: number) => JsonObject) | undefined;
  return {
    count: rows,
    read(index) {
      try {
        record ??= open();
        allowance.renew();
        return record(firstRow + index);
      } catch (error) {
        if (error instanceof TooLarge || error instanceof RecordError) throw error;
        throw new RecordError(`not valid Arrow: ${messageOf(error)}`);
      }
    },
    text: () => undefined,
    isJson: false,
  };
}

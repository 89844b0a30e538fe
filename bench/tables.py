"""Saves JSON Lines as the tables that `files.ts` times, with pyarrow's and pandas' usual settings."""

import json
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv, feather


def table_of(path):
    with path.open(encoding="utf-8") as lines:
        return pa.Table.from_pylist([json.loads(line) for line in lines])


def every_format(path):
    table = table_of(path)
    feather.write_feather(table, path.with_suffix(".arrow"), compression="uncompressed")
    feather.write_feather(table, path.with_suffix(".feather"), compression="lz4")
    pq.write_table(table, path.with_suffix(".parquet"))
    csv.write_csv(table, path.with_suffix(".csv"))
    with pa.output_stream(f"{path}.zst", compression="zstd") as stream:
        stream.write(path.read_bytes())


def large_parquet(path, least_bytes):
    """Copies the rows, in groups of 8, until the file is that large. A row group has pyarrow's million rows."""
    table = table_of(path).drop_columns(["id", "prompt_id"])
    sample = pa.BufferOutputStream()
    pq.write_table(table, sample)
    table = pa.concat_tables([table] * (int(1.06 * least_bytes) // sample.tell() + 1))
    table = table.append_column("prompt_id", pa.array(row // 8 for row in range(len(table))))
    pq.write_table(table, path.with_suffix(".parquet"))
    print(len(table))


if __name__ == "__main__":
    if len(sys.argv) > 2:
        large_parquet(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        every_format(Path(sys.argv[1]))

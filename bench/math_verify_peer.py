"""Times Math-Verify on a file of rollouts, and prints its verdicts as JSON."""

import json
import logging
import sys
import time
from importlib.metadata import version

from math_verify import parse, verify


def main(path: str, field: str) -> None:
    logging.disable(logging.CRITICAL)
    with open(path, encoding="utf-8") as lines:
        rollouts = [json.loads(line) for line in lines]
    verdicts: list[bool] = []
    milliseconds: list[float] = []
    cpu_before = time.process_time()
    for rollout in rollouts:
        started = time.perf_counter()
        verdicts.append(bool(verify(parse("\\boxed{" + rollout["ground_truth"] + "}"), parse(rollout[field]))))
        milliseconds.append(1000 * (time.perf_counter() - started))
    cpu = time.process_time() - cpu_before
    print(
        json.dumps({"version": version("math-verify"), "verdicts": verdicts, "milliseconds": milliseconds, "cpu": cpu})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

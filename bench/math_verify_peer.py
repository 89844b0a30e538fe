"""Times Math-Verify on a file of rollouts, and prints its verdicts as JSON."""

import json
import logging
import sys
import time
from importlib.metadata import version

from math_verify import StringExtractionConfig, parse, verify

LETTERS = tuple("ABCDEFGHIJ")


def is_right(response: str, reference: str) -> bool:
    return bool(verify(parse("\\boxed{" + reference + "}"), parse(response)))


def is_right_if_told(response: str, reference: str) -> bool:
    """The peer reads an option's letter only when it is told to look for one."""
    letter = reference.strip("$. ")
    if letter not in LETTERS:
        return is_right(response, reference.replace("$", ""))
    letters = StringExtractionConfig(strings=LETTERS + tuple(f"({each})" for each in LETTERS))
    found = [str(each).strip("()").upper() for each in parse(response, [letters])]
    return letter in found or is_right(response, letter)


def main(path: str, field: str, setup: str = "default") -> None:
    logging.disable(logging.CRITICAL)
    with open(path, encoding="utf-8") as lines:
        rollouts = [json.loads(line) for line in lines]
    judge = is_right_if_told if setup == "letters" else is_right
    verdicts: list[bool] = []
    milliseconds: list[float] = []
    cpu_before = time.process_time()
    for rollout in rollouts:
        started = time.perf_counter()
        verdicts.append(judge(rollout[field], rollout["ground_truth"]))
        milliseconds.append(1000 * (time.perf_counter() - started))
    cpu = time.process_time() - cpu_before
    print(
        json.dumps({"version": version("math-verify"), "verdicts": verdicts, "milliseconds": milliseconds, "cpu": cpu})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

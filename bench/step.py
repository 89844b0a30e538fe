"""A step of 4,096 math rollouts through the TRL adapter, beside json.dumps of the same texts."""

import json
import statistics
import sys
import time
from functools import partial
from pathlib import Path
from typing import Callable

sys.path.insert(0, str(Path(__file__).parents[1] / "python/src"))
from rollscore import LocalServer
from rollscore.trl import Reward

STEP, WARM_UP, ROUNDS = 4096, 4, 7


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def dumps(columns: dict[str, list[str]]) -> bytes:
    return json.dumps(list(zip(*columns.values()))).encode()


def main(command: list[str]) -> None:
    rows = json.load(sys.stdin)[:STEP]
    figures = {}
    with LocalServer("math", options={"cache_size": 0}, command=command) as server:
        reward = Reward(url=server.url)
        for name, length in {"4 KB": 0, "64 KB": 60_000}.items():
            reasonings = [(row["response"].replace("<|", "") * 200)[:length] for row in rows]
            columns = {
                "prompts": [row["prompt"] for row in rows],
                "completions": [f"<think>{text}</think>{row['response']}" for text, row in zip(reasonings, rows)],
                "solution": [row["ground_truth"] for row in rows],
            }
            works = (partial(reward, **columns), partial(dumps, columns))
            times = [[milliseconds(work) for work in works] for _ in range(WARM_UP + ROUNDS)][WARM_UP:]
            ours, floor = (statistics.median(column) for column in zip(*times))
            figures[name] = {"step ms": round(ours), "json.dumps ms": round(floor), "times": round(ours / floor, 2)}
    print(json.dumps(figures))


if __name__ == "__main__":
    main(sys.argv[1:])

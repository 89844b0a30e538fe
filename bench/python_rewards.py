"""Two Python rewards, and the loop that a trainer would call them in: python_rewards.py NAME FILE."""

import json
import re
import sys
import time

NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


def cheap(data_source: str, solution_str: str, ground_truth: object, extra_info: object = None) -> float:
    numbers = NUMBER.findall(solution_str[-40:])
    return float(bool(numbers) and numbers[-1].replace(",", "") == str(ground_truth))


def heavy(data_source: str, solution_str: str, ground_truth: object, extra_info: object = None) -> float:
    import sympy

    return float(sympy.simplify(sympy.sympify(solution_str) - sympy.sympify(ground_truth)) == 0)


if __name__ == "__main__":
    reward = {"cheap": cheap, "heavy": heavy}[sys.argv[1]]
    with open(sys.argv[2], encoding="utf-8") as lines:
        rollouts = [json.loads(line) for line in lines]
    # Only the calls count, since a trainer already holds its rollouts.
    started = time.process_time()
    total = sum(reward("", rollout["response"], rollout["ground_truth"], {}) for rollout in rollouts)
    print(json.dumps({"cpu": time.process_time() - started, "total": total}))

"""
`compute_score` for verl and siiRL: the file to name in `custom_reward_function.path`.

They load it by path, outside the package, and the `prime` manager then pickles the function, which works only for one
that can be imported. So this file defines nothing, and its import is absolute.
"""

from rollscore._adapters.verl import compute_reward, compute_score, compute_score_async, compute_score_batch

__all__ = ["compute_reward", "compute_score", "compute_score_async", "compute_score_batch"]

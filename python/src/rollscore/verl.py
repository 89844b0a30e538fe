"""
The reward manager for verl, and `compute_score` for siiRL and for verl's own managers.

They load this file by path, outside the package, and the `prime` manager then pickles the function, which works only
for one that can be imported. So this file defines nothing, and its imports are absolute.
"""

from rollscore._adapters.verl import compute_reward, compute_score, compute_score_async, compute_score_batch
from rollscore._adapters.verl_manager import RewardManager

__all__ = ["RewardManager", "compute_reward", "compute_score", "compute_score_async", "compute_score_batch"]

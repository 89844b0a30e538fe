rubrics:
  default:
    right: exact-match
    # TRL adds in single precision, where this weight leaves a flat group exactly flat.
    novelty: { use: novelty.py, scope: group, weight: 0.125 }
# As TRL computes them.
advantage: { estimator: grpo, epsilon: 0.0001 }

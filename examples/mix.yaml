# One configuration for a mixed run. Each rollout's task picks its rubric.
rubrics:
  math:
    answer: math
    # Only right answers compete on length, so giving up early never pays.
    brevity: { use: group-length, weight: 0.1, requires: answer }
  code: code
  tools: tool-calls
  instructions: ifeval
  extraction: json-schema
  chat:
    # Their judge is at JUDGE_BASE_URL.
    checklist: checklist
    ranking: { use: ranking, weight: 0.5 }
group: { size: 2 }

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
    checklist: { use: checklist, options: &judge { base_url: "http://127.0.0.1:8000/v1", model: my-judge } }
    ranking: { use: ranking, weight: 0.5, options: *judge }
group: { size: 2 }

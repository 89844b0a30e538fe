# The rubric of the simulated run in run.ts.
rubrics:
  default:
    accuracy: math
    effort: { use: ./effort.ts, weight: 1.8 }
group: { size: 8 }

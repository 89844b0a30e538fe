rubrics:
  word-problems:
    accuracy: { use: gsm8k }
    # A bonus for brevity, which only a right answer can earn.
    brevity: { use: ./brevity.ts, weight: 0.1, requires: accuracy, options: { limit: 120 } }
  wordle: wordle
group: { size: 4 }

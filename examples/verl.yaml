# verl's and siiRL's data_source names, each with the rubric that docs/rewards.md describes. Copy it to change it.
# Generated from src/config/trainers/verl-routes.ts by: npx vitest run test/config/routes -u
rubrics:
  openai/gsm8k:
    accuracy:
      use: verl-gsm8k
  lighteval/MATH:
    accuracy:
      use: verl-math
  DigitalLearningGmbH/MATH-lighteval:
    accuracy:
      use: verl-math
  HuggingFaceH4/MATH-500:
    accuracy:
      use: verl-math
  agentica-org/DeepScaleR-Preview-Dataset:
    accuracy:
      use: verl-math
  AIME{2024,2025,24,25}:
    accuracy:
      use: verl-math
  math_dapo:
    accuracy:
      use: verl-dapo
  math:
    accuracy:
      use: verl-dapo
  math_dapo_reasoning:
    accuracy:
      use: verl-dapo
  aime*:
    accuracy:
      use: verl-dapo
  numina_{aops_forum,synthetic_math,amc_aime,synthetic_amc,cn_k12,olympiads}:
    accuracy:
      use: math
      options:
        reasoning_tags: []
  codecontests:
    accuracy:
      use: code
      options:
        partial: true
        lazy: true
  apps:
    accuracy:
      use: code
      options:
        partial: true
        lazy: true
  codeforces:
    accuracy:
      use: code
      options:
        partial: true
        lazy: true
  taco:
    accuracy:
      use: code
      options:
        partial: true
        lazy: true
  hiyouga/geometry3k:
    accuracy:
      use: math
      weight: 0.9
      options:
        require: boxed
        reasoning_tags: []
    format:
      use: regex
      weight: 0.1
      options:
        pattern: (?s)^<think>.*</think>.*\\boxed\{.*\}
  searchR1_{nq,triviaqa,popqa,hotpotqa,2wikimultihopqa,musique,bamboogle}:
    accuracy:
      use: qa
      options:
        reasoning_tags: []
  mm_eureka:
    accuracy:
      use: math
      weight: 0.9
    format:
      use: xml-format
      weight: 0.05
      options:
        allow_text: true

const INSTALLS = "It installs packages. .ci/run and .ci/package do that.";
const DIAGRAM = "It is a diagram, not code.";
const ADAPTER = "python/tests/test_docs.py runs it, as its trainer would.";
const TRAINER = "A test in python/tests/peers has the trainer itself run it.";

/** For each page, how each command or block that docs.test.ts leaves out begins, and why it does. */
export const NOT_RUN: Record<string, Record<string, string>> = {
  "README.md": { "npm test": "It would run this test again.", "pip install": INSTALLS, "from rollscore.trl": ADAPTER },
  "docs/performance.md": { "ROLLSCORE_DATA=": "It takes minutes, and needs data from outside the project." },
  "docs/architecture.md": { "main thread": DIAGRAM },
  "docs/metrics.md": { "docker compose": "It needs Docker, and images from a registry." },
  "docs/report.md": { "version, source": "It is an outline of the JSON, not code." },
  "docs/trainers.md": {
    "npm run wheel": INSTALLS,
    "reward.reward_manager": TRAINER,
    "# rewards.py": TRAINER,
    "from rollscore.verifiers": TRAINER,
    "# plugin.py": TRAINER,
    "--custom-rm-path": ADAPTER,
    "# rollscore.yaml": ADAPTER,
    "pip install": INSTALLS,
    "reward.custom_reward_function.path": ADAPTER,
    "custom_reward_function.path": ADAPTER,
    "from rollscore.trl": ADAPTER,
    "--reward.remote_url": ADAPTER,
    "--rm-type": ADAPTER,
    "[reward]": ADAPTER,
    "from rollscore.retrain": ADAPTER,
    "data_source:": ADAPTER,
    "from rollscore import LocalServer": ADAPTER,
  },
};

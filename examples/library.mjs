import { scoreRollouts } from "rollscore";

async function* rollouts() {
  for (const completion of ["#### 42", "#### 41", "The answer is 42.", "I give up."]) {
    yield { group: "q1", completion, reference: 42 };
  }
}

for await (const group of scoreRollouts(rollouts(), { rubrics: { default: "gsm8k" }, group: { size: 4 } })) {
  console.log(
    group.group,
    group.mean,
    group.rollouts.map((row) => row.advantage),
  );
}

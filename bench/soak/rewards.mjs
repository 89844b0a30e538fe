// Each gives the number that the completion starts with, unless the reference tells it to hang.
export function onThread(completion, reference) {
  while (reference === "hang thread");
  return Number.parseInt(completion, 10);
}

export async function onLoop(completion, reference) {
  if (reference === "hang async") await new Promise(() => {});
  return Number.parseInt(completion, 10);
}

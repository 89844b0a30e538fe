// A scripted agent that must find a customer and refund their order. It prints a row for each turn:
//
//     node examples/agent.mjs | rollscore score --reward tool-calls --option mode=f1 --advantage gigpo --group-size 4

const tool = (name, argument, type) => ({
  name,
  parameters: { type: "object", properties: { [argument]: { type } }, required: [argument] },
});
const tools = [tool("find_customer", "email", "string"), tool("refund", "order", "integer")];
const find = (email) => ({ name: "find_customer", arguments: { email } });
const refund = (order) => ({ name: "refund", arguments: { order } });

const prompt = [{ role: "user", content: "Please refund my last order. I am ada@example.com." }];
const reference = [find("ada@example.com"), refund(17)];
const policies = {
  direct: [find("ada@example.com"), refund(17)],
  typo: [find("ada@example.org"), find("ada@example.com"), refund(17)],
  "wrong-order": [find("ada@example.com"), refund(16)],
  guess: [refund(1)],
};

/** The environment: a call's result, the next state and the turn's reward. */
function act(state, { name, arguments: { email, order } }) {
  if (name === "find_customer") {
    return email === "ada@example.com" ? ["orders 16 and 17", "found", 0] : ["no such customer", state, 0];
  }
  return state === "found" ? [`refunded ${order}`, "done", Number(order === 17)] : ["not allowed", state, 0];
}

for (const [trajectory, calls] of Object.entries(policies)) {
  const completion = [];
  let state = "start";
  for (const [turn, call] of calls.entries()) {
    const [result, next, turn_reward] = act(state, call);
    completion.push({ role: "assistant", tool_calls: [{ type: "function", function: call }] });
    const place = { id: `${trajectory}-${turn}`, group: "refund", trajectory, turn, last: turn === calls.length - 1 };
    // The last row has the whole conversation, and it alone is scored.
    console.log(JSON.stringify({ ...place, state, turn_reward, prompt, tools, completion, reference }));
    completion.push({ role: "tool", content: result });
    state = next;
  }
}

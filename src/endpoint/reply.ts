import { createParser } from "eventsource-parser";
import { readFinishReason } from "../model/finish-reason.js";
import { type Json, valueAt } from "../util/json.js";
import { EndpointFailure } from "./failure.js";

interface ReplyPart {
  /** A `whole` reply came as one JSON document, although a stream may have been asked for. */
  kind: "event" | "error" | "whole";
  text: string;
}

/** Splits a body into its events. It goes by the bytes, since servers and proxies mislabel the content type. */
export async function* replyParts(body: AsyncIterable<Uint8Array>, maxLength: number): AsyncGenerator<ReplyPart> {
  const parts: ReplyPart[] = [];
  const tooLarge = (): never => {
    throw new EndpointFailure("too_long", `the reply has more than ${maxLength} characters in one piece`);
  };
  const parser = createParser({
    maxBufferSize: maxLength,
    onEvent: ({ event, data }) => parts.push({ kind: event === "error" ? "error" : "event", text: data }),
    onError: ({ type }) => {
      if (type === "max-buffer-size-exceeded") tooLarge();
    },
  });
  const decoder = new TextDecoder();
  let isStream: boolean | undefined;
  let whole = "";
  for await (const bytes of body) {
    const text = decoder.decode(bytes, { stream: true });
    if (isStream === undefined && text.trim() === "") continue;
    isStream ??= !/^\s*[{<]/.test(text);
    if (isStream) parser.feed(text);
    else whole += text;
    if (whole.length > maxLength) tooLarge();
    yield* parts.splice(0);
  }
  // The last event may lack its blank line. If it was cut short instead, it will not parse.
  if (isStream) parser.feed("\n\n");
  yield* isStream === false ? [{ kind: "whole", text: whole } as const] : parts;
}

export function finishReasonOf(choice: Json | undefined): string | undefined {
  return readFinishReason(valueAt(choice, ["finish_reason"])) || undefined;
}

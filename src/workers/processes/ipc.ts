import type { EventEmitter } from "node:events";
import type { Endpoint } from "comlink";

/** Either end of a Node child's message channel, as Comlink wants it. */
export function ipcEndpoint(
  channel: EventEmitter & { send?: (message: object, done: () => void) => unknown },
): Endpoint {
  const listeners = new Set<EventListenerOrEventListenerObject>();
  channel.on("message", (data) => {
    for (const listener of listeners) (listener as (event: object) => void)({ data });
  });
  return {
    // The callback takes the error of a message to a process that has gone.
    postMessage: (message) => channel.send?.(message, () => {}),
    addEventListener: (_, listener) => listeners.add(listener),
    removeEventListener: (_, listener) => listeners.delete(listener),
  };
}

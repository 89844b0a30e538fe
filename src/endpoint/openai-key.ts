// OPENAI_API_KEY is often set for other programs, so it goes only where it is known to belong.
type Environment = Record<string, string | undefined>;

/** With the regional hosts, such as eu.api.openai.com. */
const OPENAI_ORIGIN = /^https:\/\/([a-z]+\.)?api\.openai\.com$/;

export function openAiKeyFor(baseUrl: string, env: Environment = process.env): string | undefined {
  const origin = originOf(baseUrl);
  if (origin === undefined) return undefined;
  return OPENAI_ORIGIN.test(origin) || origin === originOf(env.OPENAI_BASE_URL ?? "") ? env.OPENAI_API_KEY : undefined;
}

/** What to say if a server that was sent no key asks for one. `remedy` is the caller's own way to give a key. */
export function withheldKeyAdvice(baseUrl: string, remedy: string): string | undefined {
  if (!process.env.OPENAI_API_KEY || openAiKeyFor(baseUrl) !== undefined) return undefined;
  return `OPENAI_API_KEY goes only to OpenAI or to the origin of OPENAI_BASE_URL; give this server's key with ${remedy}`;
}

function originOf(url: string): string | undefined {
  return URL.canParse(url) ? new URL(url).origin : undefined;
}

/** Where anything that is not data goes. */
export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

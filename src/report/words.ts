// Numbers as people read them. The page and the summary use these too.
import type { Figure } from "./shape.js";

export function count(value: number): string {
  // toLocaleString would load the locale data, which takes longer than a small run.
  return value.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function decimal(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-4)) return value.toExponential(2);
  return size >= 1000 ? count(value) : String(Number(value.toPrecision(3)));
}

/** Never rounds a few down to none, nor most up to all. */
export function percent(share: number): string {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1) return ">99.9%";
  return `${Number((100 * share).toFixed(Math.abs(share) < 0.1 || share > 0.99 ? 1 : 0))}%`;
}

/** NaN where there is nothing to take a share of, which no comparison passes. */
export function shareOf({ count, of }: Pick<Figure, "count" | "of">): number {
  return count / of;
}

/** Such as "12 of 300 groups (4%)". */
export function portion(figure: Pick<Figure, "count" | "of">, noun: string): string {
  return `${count(figure.count)} of ${counted(figure.of, noun)} (${percent(shareOf(figure))})`;
}

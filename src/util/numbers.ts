/** Writes or reads numbers one after another, with NaN for null. */
export class Numbers {
  at = 0;
  readonly values: Float64Array;

  constructor(values: Float64Array) {
    this.values = values;
  }

  /** Past the end it is lost, though `at` goes on. */
  put(value: number | null): void {
    this.values[this.at++] = value ?? Number.NaN;
  }

  next(): number {
    return this.values[this.at++] as number;
  }

  nextOrNull(): number | null {
    const value = this.next();
    return Number.isNaN(value) ? null : value;
  }

  /** V8 would otherwise keep each as a double, in an object of its own. */
  integer(): number {
    return this.next() | 0;
  }
}

/** A number as programs print it. `Number` alone would also take "", "0x10" and "Infinity". */
export const NUMERAL = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;

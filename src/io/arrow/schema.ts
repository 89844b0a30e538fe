// An Arrow schema as plain data, so that workers need not load the Arrow library.
import { Precision, Type } from "apache-arrow/enum";
import type { Field } from "apache-arrow/schema";
import { DataType } from "apache-arrow/type";
import type { ArrowColumn, ArrowType } from "../../model/layout.js";
import { RecordError } from "../../util/errors.js";

const FLOAT_WIDTHS = { [Precision.HALF]: 2, [Precision.SINGLE]: 4, [Precision.DOUBLE]: 8 };
const DAY_MS = 86_400_000;

const WITHOUT_PARAMETERS: Partial<Record<Type, ArrowType>> = {
  [Type.Null]: { kind: "null" },
  [Type.Bool]: { kind: "bool" },
  [Type.Struct]: { kind: "struct" },
  [Type.Utf8]: { kind: "text", width: 4, binary: false },
  [Type.LargeUtf8]: { kind: "text", width: 8, binary: false },
  [Type.Binary]: { kind: "text", width: 4, binary: true },
  [Type.LargeBinary]: { kind: "text", width: 8, binary: true },
  [Type.Utf8View]: { kind: "view", binary: false },
  [Type.BinaryView]: { kind: "view", binary: true },
  [Type.List]: { kind: "list", width: 4 },
  [Type.LargeList]: { kind: "list", width: 8 },
  [Type.Map]: { kind: "map", width: 4 },
  [Type.Duration]: { kind: "int", width: 8, signed: true },
};

export function columnOf({ name, type, metadata }: Pick<Field<DataType>, "name" | "type" | "metadata">): ArrowColumn {
  const children = DataType.isDictionary(type) ? [] : (type.children ?? []).map(columnOf);
  return { name, type: typeOf(name, type), children, isJson: metadata.get("ARROW:extension:name") === "arrow.json" };
}

function typeOf(name: string, type: DataType): ArrowType {
  if (DataType.isInt(type)) return { kind: "int", width: type.bitWidth / 8, signed: type.isSigned };
  if (DataType.isTime(type)) return { kind: "int", width: type.bitWidth / 8, signed: true };
  if (DataType.isFloat(type)) return { kind: "float", width: FLOAT_WIDTHS[type.precision] };
  if (DataType.isDecimal(type)) return { kind: "decimal", width: type.bitWidth / 8, scale: type.scale };
  if (DataType.isTimestamp(type)) return { kind: "instant", width: 8, toMs: [1000, 1000 ** type.unit] };
  if (DataType.isDate(type)) return { kind: "instant", width: type.unit ? 8 : 4, toMs: [type.unit ? 1 : DAY_MS, 1] };
  if (DataType.isFixedSizeBinary(type)) return { kind: "fixed-bytes", width: type.byteWidth };
  if (DataType.isFixedSizeList(type)) return { kind: "fixed-list", size: type.listSize };
  if (DataType.isDictionary(type)) {
    const { id, indices, dictionary } = type;
    const values = columnOf({ name, type: dictionary, metadata: new Map() });
    return { kind: "dictionary", id, width: indices.bitWidth / 8, signed: indices.isSigned, values };
  }
  const plain = WITHOUT_PARAMETERS[type.typeId];
  if (plain === undefined) throw new RecordError(`the Arrow column "${name}" is ${type}, which cannot be read`);
  return plain;
}

// Bytes by their position, for the formats that keep their index at the end.
import { type FileHandle, mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ByteReader } from "./readers.js";

/** Fills `into` unless the bytes end first, and returns how many there were. */
export type ReadAt = (into: Uint8Array, position: number) => Promise<number>;

export interface Seekable {
  read: ReadAt;
  size: number;
}

export interface SeekableFile extends Seekable {
  handle: FileHandle;
}

const COPY_BYTES = 2 ** 20;

export async function bytesAt(read: ReadAt, position: number, length: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, await read(bytes, position));
}

export function inMemory(bytes: Buffer): Seekable {
  const read: ReadAt = async (into, position) =>
    position >= 0 && position < bytes.length ? bytes.copy(into, 0, position) : 0;
  return { read, size: bytes.length };
}

/** For a caller that asks for each byte in turn. */
export function inOrder(reader: ByteReader): ReadAt {
  return filling((into) => reader.read(into));
}

export async function seekableFile(path: string): Promise<SeekableFile> {
  return seekable(await open(path));
}

/** Copies a pipe to a temporary file. That loses its name at once, so nothing is left behind however the run ends. */
export async function spooled(reader: ByteReader): Promise<SeekableFile> {
  const folder = await mkdtemp(join(tmpdir(), "rollscore-"));
  const handle = await open(join(folder, "input"), "w+").finally(() => rm(folder, { recursive: true }));
  try {
    const buffer = Buffer.allocUnsafe(COPY_BYTES);
    for (let length = await reader.read(buffer); length > 0; length = await reader.read(buffer)) {
      await handle.appendFile(buffer.subarray(0, length));
    }
    return await seekable(handle);
  } catch (error) {
    await handle.close();
    throw error;
  }
}

async function seekable(handle: FileHandle): Promise<SeekableFile> {
  const read = filling(async (into, position) => (await handle.read(into, 0, into.length, position)).bytesRead);
  return { handle, read, size: (await handle.stat()).size };
}

function filling(readSome: ReadAt): ReadAt {
  return async (into, position) => {
    let filled = 0;
    for (let length = -1; length !== 0 && filled < into.length; filled += length) {
      length = await readSome(into.subarray(filled, filled + 2 ** 30), position + filled);
    }
    return filled;
  };
}

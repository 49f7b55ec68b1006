// The C library as WebAssembly: its calls, and the memory through which values reach them.

/** The calls of hornbeam.h, with addresses as numbers. The build exports those listed here. */
export interface Calls {
  readonly memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(size: number): number;
  free(address: number): void;
  hornbeam_last_error(): number;
  hornbeam_load_bytes(bytes: number, size: number, model: number): number;
  hornbeam_free(model: number): void;
  hornbeam_column_name(model: number, column: number): number;
  hornbeam_find_column(model: number, text: number, length: number): number;
  hornbeam_output_count(model: number): number;
  hornbeam_margin_count(model: number): number;
  hornbeam_class_label(model: number, index: number): number;
  hornbeam_needs_offset(model: number): number;
  hornbeam_offset_column(model: number): number;
  hornbeam_metadata(model: number, key: number): number;
  hornbeam_metadata_key(model: number, index: number): number;
  hornbeam_row_new(model: number, row: number): number;
  hornbeam_row_free(row: number): void;
  hornbeam_row_clear(row: number): void;
  hornbeam_row_set_text(row: number, column: number, text: number, length: number): number;
  hornbeam_row_set_number(row: number, column: number, value: number): number;
  hornbeam_row_set_integer(row: number, column: number, value: bigint): number;
  hornbeam_row_set_boolean(row: number, column: number, truth: number): number;
  hornbeam_row_set_missing(row: number, column: number): number;
  hornbeam_row_set_time(row: number, column: number, since1970: bigint, unit: number): number;
  hornbeam_batch_new(model: number, batch: number): number;
  hornbeam_batch_free(batch: number): void;
  hornbeam_batch_add(batch: number, row: number, offsets: number, count: number): number;
  hornbeam_batch_warning(batch: number): number;
  hornbeam_batch_score(batch: number, result: number, out: number): number;
  hornbeam_batch_explain(batch: number, values: number, expected: number): number;
  hornbeam_batch_classify(batch: number, classes: number): number;
}

const encoder = new TextEncoder();
// A label may itself begin with a byte order mark.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class Library {
  /** Where values wait for a call, and results after it. It moves when `reserve` makes it grow. */
  scratch = 0;
  #capacity = 0;
  #view = new DataView(new ArrayBuffer(0));
  #bytes = new Uint8Array(0);

  constructor(readonly calls: Calls) {}

  /** The library's memory. Growing empties every view of it, so keep none across a call. */
  get view(): DataView {
    this.#renew();
    return this.#view;
  }

  get bytes(): Uint8Array {
    this.#renew();
    return this.#bytes;
  }

  #renew(): void {
    if (this.#bytes.length > 0) return;
    this.#bytes = new Uint8Array(this.calls.memory.buffer);
    this.#view = new DataView(this.calls.memory.buffer);
  }

  /** Makes the scratch memory at least this large, and returns its address. */
  reserve(size: number): number {
    if (size > this.#capacity || this.scratch === 0) {
      const larger = size < 2 ** 31 ? this.calls.malloc(size) : 0;
      if (larger === 0) throw new RangeError("out of memory");
      this.calls.free(this.scratch);
      this.scratch = larger;
      this.#capacity = size;
    }
    return this.scratch;
  }

  /** Puts text into the scratch memory as UTF-8, and returns its length. */
  writeText(text: string): number {
    const start = this.reserve(3 * text.length);
    const { bytes } = this;
    // For a short label, the encoder's call costs several times the copy.
    let done = 0;
    for (; done < Math.min(text.length, 32) && text.charCodeAt(done) < 0x80; done++) {
      bytes[start + done] = text.charCodeAt(done);
    }
    if (done === text.length) return done;
    return encoder.encodeInto(text, bytes.subarray(start, start + 3 * text.length)).written;
  }

  readText(address: number): string | undefined {
    if (address === 0) return undefined;
    return decoder.decode(this.bytes.subarray(address, this.bytes.indexOf(0, address)));
  }

  /** Throws the library's own message for a call that failed. */
  check(status: number): void {
    if (status !== 0) throw new Error(this.readText(this.calls.hornbeam_last_error()));
  }

  /** Runs a call that writes the address of a new object, and returns that address. */
  create(call: (result: number) => number): number {
    const result = this.reserve(4);
    this.check(call(result));
    return this.view.getUint32(result, true);
  }
}

/** Reads a path or a file's URL in Node, and fetches anything else. */
export async function read(source: string | URL): Promise<Uint8Array> {
  if ("process" in globalThis && !/^(https?|data|blob):/i.test(String(source))) {
    const name = "node:fs/promises"; // a variable, which bundlers leave alone
    const files = await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
    return files.readFile(String(source).startsWith("file:") ? new URL(source) : source);
  }
  const response = await fetch(source);
  if (!response.ok) throw new Error(`cannot fetch ${source}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

export async function startLibrary(): Promise<Library> {
  const code = await read(new URL("hornbeam.wasm", import.meta.url));
  // The library has no use for files, clocks or an environment, though its C runtime names them.
  const unused = new Proxy({}, { get: () => () => 0 });
  const imports = { env: unused, wasi_snapshot_preview1: unused };
  const { instance } = await WebAssembly.instantiate(code as BufferSource, imports);
  const calls = instance.exports as unknown as Calls;
  calls._initialize();
  return new Library(calls);
}

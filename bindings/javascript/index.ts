import { type Library, read, startLibrary } from "./library.js";

/** What a column may hold. `null`, `undefined` and `NaN` are missing. */
export type Value = number | bigint | boolean | string | Date | null | undefined;

/** An object with a {@link Value} under each column's name. Other properties are ignored. */
export type Row = object;

/** One column's part in a prediction. */
export interface Reason {
  column: string;
  /** What the row holds for it. */
  value: Value;
  /** Its SHAP value: how far it moves the margin, such as the log odds, from the mean. */
  effect: number;
}

const PREDICTIONS = 0;
const MILLISECONDS = 2;
const ABSENT = Symbol("absent");

const unclosed = new FinalizationRegistry<() => void>((free) => free());
let starting: Promise<Library> | undefined;

/**
 * Opens a model in hornbeam's own format, from a URL, a path in Node, or the file's contents.
 *
 * @example
 * const model = await load("late.hbm");
 * model.predict({ carrier: "UA", distance: 1400 });
 */
export async function load(source: string | URL | ArrayBuffer | Uint8Array): Promise<Model> {
  starting ??= startLibrary().catch((error) => {
    starting = undefined; // so that a failed download can be tried again
    throw error;
  });
  const isPlace = typeof source === "string" || source instanceof URL;
  const [library, content] = await Promise.all([starting, isPlace ? read(source) : source]);
  if (typeof content?.byteLength !== "number") {
    throw new TypeError("a model is opened from a URL, a path or bytes");
  }
  const size = content.byteLength;
  const start = library.reserve(4 + size) + 4; // past the room for the result
  library.bytes.set(ArrayBuffer.isView(content) ? content : new Uint8Array(content), start);
  const handle = library.create((to) => library.calls.hornbeam_load_bytes(start, size, to));
  return new Model(library, handle);
}

/**
 * A model, which gives the same bits as in Python.
 *
 * An absent column or a value of the wrong kind throws an error that names it.
 */
class Model {
  /** The names of the columns: "0", "1" and so on, for a model of a bare array. */
  readonly columns: readonly string[];
  /** The classes in the order of the outputs, as Python prints them, or none. */
  readonly classes: readonly string[];
  /** The text that was saved with the model, by key. */
  readonly metadata: Readonly<Record<string, string>>;

  readonly #library: Library;
  readonly #offsetKey: string | undefined;
  readonly #outputs: number;
  readonly #margins: number;
  readonly #warnings = new Set<string>();
  #handle: number;

  /** @internal */
  constructor(library: Library, handle: number) {
    const { calls } = library;
    this.#library = library;
    this.#handle = handle;
    unclosed.register(this, calls.hornbeam_free.bind(null, handle), this);
    this.columns = this.#texts((index) => calls.hornbeam_column_name(handle, index));
    this.classes = this.#texts((index) => calls.hornbeam_class_label(handle, index));
    const keyAt = (index: number) => calls.hornbeam_metadata_key(handle, index);
    const texts = this.#texts((index) => calls.hornbeam_metadata(handle, keyAt(index)));
    this.metadata = Object.fromEntries(this.#texts(keyAt).map((key, at) => [key, texts[at]]));
    const named = library.readText(calls.hornbeam_offset_column(handle));
    this.#offsetKey = calls.hornbeam_needs_offset(handle) ? (named ?? "@offset") : undefined;
    this.#outputs = calls.hornbeam_output_count(handle);
    this.#margins = calls.hornbeam_margin_count(handle);
  }

  /** Predicts each row, several times quicker than one by one. Some rows may lack a column. */
  predict(rows: readonly Row[]): number[];
  /** Predicts a row's target, or for two classes the probability of the second. */
  predict(row: Row): number;
  predict(given: Row): number | number[] {
    if (this.#outputs > 1) {
      throw new Error(`the model has ${this.#outputs} outputs; use predictOutputs`);
    }
    return Array.isArray(given) ? this.#score(given) : this.#score([given])[0];
  }

  /** Predicts each output of each row. */
  predictOutputs(rows: readonly Row[]): number[][];
  /** Predicts each of a row's outputs: its classes' probabilities, its targets or its quantiles. */
  predictOutputs(row: Row): number[];
  predictOutputs(given: Row): number[] | number[][] {
    if (!Array.isArray(given)) return this.#score([given]);
    const all = this.#score(given);
    return given.map((_, row) => all.slice(row * this.#outputs, (row + 1) * this.#outputs));
  }

  /** Predicts each row's class. */
  predictLabel(rows: readonly Row[]): string[];
  /** Predicts a row's class. */
  predictLabel(row: Row): string;
  predictLabel(given: Row): string | string[] {
    if (!Array.isArray(given)) return this.predictLabel([given])[0];
    const { calls } = this.#library;
    const out = this.#run(given, 4, (batch, to) => calls.hornbeam_batch_classify(batch, to));
    return given.map((_, row) => this.classes[this.#library.view.getInt32(out + 4 * row, true)]);
  }

  /** Explains one of a row's outputs, by default its likeliest class, the largest effect first. */
  reasons(row: Row, output?: number): Reason[] {
    const margins = this.#margins;
    const chosen = output ?? (margins === 1 ? 0 : this.#likeliest(row));
    if (!Number.isInteger(chosen) || chosen < 0 || chosen >= margins) {
      throw new RangeError(`say which output to explain, from 0 to ${margins - 1}`);
    }
    const { calls } = this.#library;
    const count = this.columns.length * margins;
    const out = this.#run([row], 8 * count, (batch, to) =>
      calls.hornbeam_batch_explain(batch, to, 0),
    );
    const effects = this.#numbers(out, count);
    const reasons = this.#valuesOf(row).map((value, at) => ({
      column: this.columns[at],
      value: value as Value,
      effect: effects[at * margins + chosen],
    }));
    return reasons.sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
  }

  /** Frees the model's memory now, rather than when it is collected. */
  close(): void {
    unclosed.unregister(this);
    this.#library.calls.hornbeam_free(this.#handle);
    this.#handle = 0;
  }

  #likeliest(row: Row): number {
    return this.classes.length > 0 ? this.classes.indexOf(this.predictLabel(row)) : -1;
  }

  #score(rows: readonly Row[]): number[] {
    const { calls } = this.#library;
    const count = rows.length * this.#outputs;
    const out = this.#run(rows, 8 * this.#outputs, (batch, to) =>
      calls.hornbeam_batch_score(batch, PREDICTIONS, to),
    );
    return this.#numbers(out, count);
  }

  #numbers(address: number, count: number): number[] {
    const { view } = this.#library;
    const numbers = [];
    for (let at = 0; at < count; at++) numbers.push(view.getFloat64(address + 8 * at, true));
    return numbers;
  }

  /** Makes a batch of the rows, and a call on it that writes so many bytes a row. Says where. */
  #run(rows: readonly Row[], size: number, call: (batch: number, out: number) => number): number {
    const library = this.#library;
    const { calls } = library;
    const count = rows.length;
    if (this.#handle === 0) throw new Error("the model is closed");
    const builder = library.create((to) => calls.hornbeam_row_new(this.#handle, to));
    let batch = 0;
    try {
      batch = library.create((to) => calls.hornbeam_batch_new(this.#handle, to));
      for (let index = 0; index < count; index++) {
        try {
          this.#add(rows[index], builder, batch);
        } catch (error) {
          if (count > 1 && error instanceof Error) error.message = `row ${index}: ${error.message}`;
          throw error;
        }
      }
      this.#warnOnce(library.readText(calls.hornbeam_batch_warning(batch)));
      const out = library.reserve(size * count);
      library.check(call(batch, out));
      return out;
    } finally {
      calls.hornbeam_batch_free(batch);
      calls.hornbeam_row_free(builder);
    }
  }

  #add(row: Row, builder: number, batch: number): void {
    const library = this.#library;
    if (typeof row !== "object" || row === null) throw new TypeError("a row must be an object");
    library.calls.hornbeam_row_clear(builder);
    const values = this.#valuesOf(row);
    for (let column = 0; column < values.length; column++) {
      if (values[column] !== ABSENT) library.check(this.#set(builder, column, values[column]));
    }
    const count = this.#writeOffsets(row);
    library.check(library.calls.hornbeam_batch_add(batch, builder, library.scratch, count));
  }

  #valuesOf(row: Row): unknown[] {
    const library = this.#library;
    const fields = row as Record<string, unknown>;
    const values = this.columns.map((name) => (Object.hasOwn(row, name) ? fields[name] : ABSENT));
    // Another key may name a column, such as one with spaces. Only the library knows which do.
    for (const key of values.includes(ABSENT) ? Object.keys(row) : []) {
      const length = library.writeText(key);
      const column = library.calls.hornbeam_find_column(this.#handle, library.scratch, length);
      if (values[column] === ABSENT) values[column] = fields[key];
    }
    return values;
  }

  #set(row: number, column: number, value: unknown): number {
    const library = this.#library;
    const { calls } = library;
    if (typeof value === "number") return calls.hornbeam_row_set_number(row, column, value);
    if (typeof value === "string") {
      const length = library.writeText(value);
      return calls.hornbeam_row_set_text(row, column, library.scratch, length);
    }
    if (value === null || value === undefined) return calls.hornbeam_row_set_missing(row, column);
    if (typeof value === "boolean") return calls.hornbeam_row_set_boolean(row, column, +value);
    if (typeof value === "bigint") {
      if (BigInt.asIntN(64, value) === value)
        return calls.hornbeam_row_set_integer(row, column, value);
      return calls.hornbeam_row_set_number(row, column, Number(value));
    }
    if (value instanceof Date && !Number.isNaN(value.getTime())) {
      return calls.hornbeam_row_set_time(row, column, BigInt(value.getTime()), MILLISECONDS);
    }
    const kind = value instanceof Date ? "an invalid Date" : `a value of type ${typeof value}`;
    throw new TypeError(
      `column '${this.columns[column]}' holds ${kind}, which is no number, text or time`,
    );
  }

  /** Puts a row's offsets into the scratch memory, and returns their count. */
  #writeOffsets(row: Row): number {
    const key = this.#offsetKey;
    if (key === undefined) return 0;
    const offsets = [(row as Record<string, unknown>)[key]].flat();
    const start = this.#library.reserve(8 * offsets.length);
    offsets.forEach((offset, at) => {
      if (typeof offset !== "number") {
        throw new TypeError(
          `the model was trained with an offset, so a row needs a number under '${key}'`,
        );
      }
      this.#library.view.setFloat64(start + 8 * at, offset, true);
    });
    return offsets.length;
  }

  #warnOnce(warning: string | undefined): void {
    if (warning === undefined || this.#warnings.has(warning)) return;
    this.#warnings.add(warning);
    console.warn(`hornbeam: ${warning}`);
  }

  #texts(addressAt: (index: number) => number): readonly string[] {
    const texts: string[] = [];
    for (;;) {
      const text = this.#library.readText(addressAt(texts.length));
      if (text === undefined) return Object.freeze(texts);
      texts.push(text);
    }
  }
}

export type { Model };

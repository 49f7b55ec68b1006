package hornbeam;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.IntFunction;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/**
 * A hornbeam model, which gives the same bits as in Python. Any number of threads may share one.
 *
 * <p>A row maps each column's name to its value, or to null; other keys are ignored. A damaged
 * model, an absent column and a value of the wrong kind throw an {@link IllegalArgumentException}.
 *
 * <pre>{@code
 * try (Model model = Model.load(Path.of("late.hbm"))) {
 *   double chance = model.predict(Map.of("carrier", "UA", "distance", 1400));
 * }
 * }</pre>
 */
public final class Model implements AutoCloseable {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final Object ABSENT = new Object();
  private static final double[] NO_OFFSETS = {};

  private final long handle;
  private final Cleaner.Cleanable memory;
  private final ReadWriteLock lock = new ReentrantReadWriteLock(); // closing waits for all calls
  private final Set<String> warnings = ConcurrentHashMap.newKeySet();
  private final List<String> columns, classes;
  private final Map<String, String> metadata = new LinkedHashMap<>();
  private final String offsetKey;
  private final int outputs, margins;
  private boolean isClosed;

  private Model(long model) {
    handle = model;
    memory = CLEANER.register(this, () -> Native.free(model));
    columns = texts(index -> Native.columnName(model, index));
    classes = texts(index -> Native.classLabel(model, index));
    for (String key : texts(index -> Native.metadataKey(model, index))) {
      metadata.put(key, Native.text(Native.metadataValue(model, metadata.size())));
    }
    String named = Native.text(Native.offsetColumn(model));
    offsetKey = named == null && Native.needsOffset(model) ? "@offset" : named;
    outputs = Native.outputCount(model);
    margins = Native.marginCount(model);
  }

  /** Opens a file of hornbeam's own format; {@code hornbeam convert} makes one from any other. */
  public static Model load(Path path) throws IOException {
    return load(Files.readAllBytes(path));
  }

  /** Opens the contents of a model's file. */
  public static Model load(byte[] content) {
    return new Model(Native.load(Objects.requireNonNull(content, "content")));
  }

  /** Returns the names of the columns: "0", "1" and so on, for a model of a bare array. */
  public List<String> columns() {
    return columns;
  }

  /** Returns the classes in the order of the outputs, as Python prints them, or none. */
  public List<String> classes() {
    return classes;
  }

  /** Returns the text that was saved with the model, by key. */
  public Map<String, String> metadata() {
    return Collections.unmodifiableMap(metadata);
  }

  /** Predicts a row's target, or for two classes the probability of the second. */
  public double predict(Map<?, ?> row) {
    return predict(List.of(row))[0];
  }

  /** Predicts each row, many times quicker than one by one. Some rows may lack a column. */
  public double[] predict(List<? extends Map<?, ?>> rows) {
    if (outputs == 1)
      return score(rows);
    throw new IllegalStateException("the model has " + outputs + " outputs; use predictOutputs");
  }

  /** Predicts each of a row's outputs: its classes' probabilities, its targets or its quantiles. */
  public double[] predictOutputs(Map<?, ?> row) {
    return score(List.of(row));
  }

  /** Predicts each output of each row. */
  public double[][] predictOutputs(List<? extends Map<?, ?>> rows) {
    double[] all = score(rows);
    double[][] byRow = new double[all.length / outputs][];
    Arrays.setAll(byRow, row -> Arrays.copyOfRange(all, row * outputs, (row + 1) * outputs));
    return byRow;
  }

  /** Predicts a row's class. */
  public String predictLabel(Map<?, ?> row) {
    return predictLabel(List.of(row)).get(0);
  }

  /** Predicts each row's class. */
  public List<String> predictLabel(List<? extends Map<?, ?>> rows) {
    Map<?, ?>[] fixed = rows.toArray(Map<?, ?>[] ::new);
    int[] found = new int[fixed.length];
    withBatch(fixed, batch -> Native.classify(batch, found));
    return Arrays.stream(found).mapToObj(classes::get).toList();
  }

  /** Explains a row's prediction, or its likeliest class among many, the largest effect first. */
  public List<Reason> reasons(Map<?, ?> row) {
    if (margins == 1)
      return reasons(row, 0);
    if (!classes.isEmpty())
      return reasons(row, classes.indexOf(predictLabel(row)));
    throw new IllegalStateException("the model has " + margins + " outputs; say which to explain");
  }

  /** Explains one of a row's outputs, the largest effect first. */
  public List<Reason> reasons(Map<?, ?> row, int output) {
    Objects.checkIndex(output, margins);
    double[] effects = new double[Math.multiplyExact(columns.size(), margins)];
    Object[] values = new Object[columns.size()];
    withBatch(new Map<?, ?>[] {row}, batch -> {
      Native.explain(batch, effects);
      System.arraycopy(valuesOf(row), 0, values, 0, values.length);
    });
    return IntStream.range(0, values.length)
        .mapToObj(at -> new Reason(columns.get(at), values[at], effects[at * margins + output]))
        .sorted(Comparator.comparingDouble(reason -> - Math.abs(reason.effect())))
        .toList();
  }

  /** Frees the model's memory, once the calls that other threads have begun are over. */
  @Override
  public void close() {
    lock.writeLock().lock();
    try {
      isClosed = true;
      memory.clean();
    } finally {
      lock.writeLock().unlock();
    }
  }

  private double[] score(List<? extends Map<?, ?>> rows) {
    Map<?, ?>[] fixed = rows.toArray(Map<?, ?>[] ::new); // so that the room stays enough
    double[] out = new double[Math.multiplyExact(fixed.length, outputs)];
    withBatch(fixed, batch -> Native.score(batch, out));
    return out;
  }

  private void withBatch(Map<?, ?>[] rows, LongConsumer work) {
    long builder = 0, batch = 0;
    lock.readLock().lock();
    try {
      if (isClosed)
        throw new IllegalStateException("the model is closed");
      builder = Native.newRow(handle);
      batch = Native.newBatch(handle);
      for (int index = 0; index < rows.length; index++) {
        try {
          add(Objects.requireNonNull(rows[index], "a row is null"), builder, batch);
        } catch (IllegalArgumentException error) {
          if (rows.length == 1)
            throw error;
          throw new IllegalArgumentException("row " + index + ": " + error.getMessage(), error);
        }
      }
      warnOnce(Native.text(Native.warning(batch)));
      work.accept(batch);
    } finally {
      Native.freeBatch(batch);
      Native.freeRow(builder);
      lock.readLock().unlock();
      Reference.reachabilityFence(this);
    }
  }

  private void add(Map<?, ?> row, long builder, long batch) {
    Object[] values = valuesOf(row);
    for (int column = 0; column < values.length; column++) {
      if (values[column] == ABSENT || Values.set(builder, column, values[column]))
        continue;
      throw new IllegalArgumentException("column '" + columns.get(column) + "' holds a "
          + values[column].getClass().getName() + ", which is no number, text or time");
    }
    Native.add(batch, builder, offsetsOf(row));
  }

  private Object[] valuesOf(Map<?, ?> row) {
    Object[] values = new Object[columns.size()];
    int found = 0;
    for (int column = 0; column < values.length; column++) {
      Object value = row.get(columns.get(column));
      values[column] = value != null || row.containsKey(columns.get(column)) ? value : ABSENT;
      if (values[column] != ABSENT)
        found++;
    }
    if (found == values.length || found == row.size())
      return values;
    // Another key may name a column, such as 3 for "3". Only the library knows which do.
    row.forEach((key, value) -> {
      int column = Native.findColumn(handle, String.valueOf(key).getBytes(UTF_8));
      if (column >= 0 && values[column] == ABSENT)
        values[column] = value;
    });
    return values;
  }

  private double[] offsetsOf(Map<?, ?> row) {
    if (offsetKey == null)
      return NO_OFFSETS;
    Object given = row.get(offsetKey);
    if (given instanceof Number number)
      return new double[] {number.doubleValue()};
    if (given instanceof double[] forEachMargin)
      return forEachMargin;
    throw new IllegalArgumentException(
        "the model was trained with an offset, so a row needs a number under '" + offsetKey + "'");
  }

  private void warnOnce(String warning) {
    if (warning == null || !warnings.add(warning))
      return;
    System.getLogger("hornbeam").log(System.Logger.Level.WARNING, warning);
  }

  private static List<String> texts(IntFunction<byte[]> textAt) {
    return IntStream.iterate(0, index -> index + 1)
        .mapToObj(textAt)
        .takeWhile(Objects::nonNull)
        .map(Native::text)
        .toList();
  }
}

package hornbeam;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** The calls of hornbeam.h. Text crosses as bytes, since JNI's own UTF-8 is not the standard's. */
final class Native {
  static {
    loadLibrary();
  }

  private Native() {}

  static native long load(byte[] content);
  static native void free(long model);
  static native int outputCount(long model);
  static native int marginCount(long model);
  static native boolean needsOffset(long model);
  static native int findColumn(long model, byte[] name);

  // Each of these gives null where the model has no such text.
  static native byte[] columnName(long model, int column);
  static native byte[] classLabel(long model, int index);
  static native byte[] metadataKey(long model, int index);
  static native byte[] metadataValue(long model, int index);
  static native byte[] offsetColumn(long model);

  static native long newRow(long model);
  static native void freeRow(long row);
  static native void setMissing(long row, int column);
  static native void setText(long row, int column, byte[] text);
  static native void setNumber(long row, int column, double number);
  static native void setInteger(long row, int column, long integer);
  static native void setBoolean(long row, int column, boolean truth);
  static native void setTime(long row, int column, long since1970, int unit);

  static native long newBatch(long model);
  static native void freeBatch(long batch);
  /** Copies the row into the batch, and clears it. */
  static native void add(long batch, long row, double[] offsets);
  static native byte[] warning(long batch);
  static native void score(long batch, double[] out);
  static native void classify(long batch, int[] out);
  static native void explain(long batch, double[] out);

  static String text(byte[] utf8) {
    return utf8 == null ? null : new String(utf8, UTF_8);
  }

  /** Reports a call that failed. jni.cpp calls this. */
  private static void fail(boolean isOutOfMemory, byte[] cause) {
    if (isOutOfMemory)
      throw new OutOfMemoryError(text(cause));
    throw new IllegalArgumentException(text(cause));
  }

  private static void loadLibrary() {
    String system =
        System.getProperty("os.name").toLowerCase(Locale.ROOT).replace("mac os x", "darwin");
    String platform = system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
    try (InputStream library = Native.class.getResourceAsStream("native/" + platform + ".jnilib")) {
      if (library == null) {
        throw new UnsatisfiedLinkError(
            "this jar has no library for " + platform + "; run `make java` there");
      }
      Path copy = Files.createTempFile("hornbeam", System.mapLibraryName(""));
      try {
        Files.write(copy, library.readAllBytes());
        System.load(copy.toAbsolutePath().toString());
      } finally {
        Files.delete(copy);
      }
    } catch (IOException error) {
      throw new UncheckedIOException("cannot unpack hornbeam's library into java.io.tmpdir", error);
    }
  }
}

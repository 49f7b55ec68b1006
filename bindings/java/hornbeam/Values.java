package hornbeam;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Date;
import java.util.UUID;

/** Gives each of Java's values to the row builder's setter for its type. */
final class Values {
  private static final int MICROSECONDS = 3, NANOSECONDS = 4;
  // Within these many seconds of 1970, a count of that unit fits a long.
  private static final long NANOSECOND_RANGE = 9_000_000_000L,
                            MICROSECOND_RANGE = 1000 * NANOSECOND_RANGE;

  private Values() {}

  /** Sets a column of a row. Returns false for a value of a type that has no meaning. */
  static boolean set(long row, int column, Object value) {
    if (value == null) {
      Native.setMissing(row, column);
    } else if (value instanceof Number number) {
      setNumber(row, column, number);
    } else if (value instanceof Boolean truth) {
      Native.setBoolean(row, column, truth);
    } else if (value instanceof Enum<?> constant) {
      setText(row, column, constant.name());
    } else if (isReadAsText(value)) {
      setText(row, column, value.toString());
    } else if (value instanceof Instant time) {
      setTime(row, column, time);
    } else if (value instanceof ZonedDateTime time) {
      setText(row, column, time.toOffsetDateTime().toString());
    } else if (value instanceof Date time) {
      // A date of JDBC is midnight in the JVM's zone, and means only the day.
      return set(
          row, column, time instanceof java.sql.Date day ? day.toLocalDate() : time.toInstant());
    } else {
      return false;
    }
    return true;
  }

  // The times print as ISO 8601, which keeps their zone or the lack of one.
  private static boolean isReadAsText(Object value) {
    return value instanceof CharSequence || value instanceof Character || value instanceof UUID
        || value instanceof LocalDate || value instanceof LocalDateTime
        || value instanceof OffsetDateTime || value instanceof Duration;
  }

  private static void setText(long row, int column, String text) {
    Native.setText(row, column, text.getBytes(UTF_8));
  }

  private static void setNumber(long row, int column, Number number) {
    if (number instanceof Integer || number instanceof Long || number instanceof Short
        || number instanceof Byte
        || number instanceof BigInteger whole && whole.bitLength() < Long.SIZE
        || number instanceof BigDecimal decimal
            && decimal.compareTo(BigDecimal.valueOf(decimal.longValue())) == 0) {
      Native.setInteger(row, column, number.longValue());
    } else {
      Native.setNumber(row, column, number.doubleValue());
    }
  }

  private static void setTime(long row, int column, Instant time) {
    long seconds = time.getEpochSecond();
    if (Math.abs(seconds) < NANOSECOND_RANGE) {
      Native.setTime(row, column, seconds * 1_000_000_000 + time.getNano(), NANOSECONDS);
    } else if (Math.abs(seconds) < MICROSECOND_RANGE) {
      Native.setTime(row, column, seconds * 1_000_000 + time.getNano() / 1000, MICROSECONDS);
    } else {
      throw new IllegalArgumentException("the time " + time + " is out of range");
    }
  }
}

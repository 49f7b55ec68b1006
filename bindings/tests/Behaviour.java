import hornbeam.Model;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/** Checks Java's types and errors, given the folder of the cases' models. Run it with -ea. */
public class Behaviour {
  enum City { Oslo }

  static final Instant PLACED = Instant.parse("2024-03-20T10:59:59.5Z");
  static final long SHOP = (1L << 60) + 1;
  static final Map<String, Object> ROW = Map.of("city", "Oslo", "size (m²)", 1.0, "shop.id", SHOP,
      "member", true, "placed", PLACED, "due", LocalDate.of(2024, 1, 5));

  static Map<String, Object> with(String column, Object value) {
    Map<String, Object> row = new HashMap<>(ROW);
    row.put(column, value);
    return row;
  }

  static void refuses(String cause, Runnable call) {
    try {
      call.run();
    } catch (IllegalArgumentException | IllegalStateException error) {
      assert error.getMessage().contains(cause) : error;
      return;
    }
    throw new AssertionError("not refused: " + cause);
  }

  static void readsAlike(Model model, String column, Object... values) {
    double expected = model.predict(ROW);
    assert model.predict(with(column, null)) != expected : column + " does not matter";
    for (Object value : values) assert model.predict(with(column, value)) == expected : value;
  }

  static void types(Model model) {
    ZoneId tokyo = ZoneId.of("Asia/Tokyo");
    readsAlike(model, "city", City.Oslo, new StringBuilder("Oslo"));
    readsAlike(model, "size (m²)", 1, 1L, 1f, (short) 1, (byte) 1, new BigDecimal("1.00"));
    readsAlike(model, "shop.id", BigInteger.valueOf(SHOP), new BigDecimal(SHOP), "" + SHOP);
    readsAlike(model, "placed", PLACED.atZone(tokyo), PLACED.atZone(tokyo).toOffsetDateTime(),
        Date.from(PLACED), java.sql.Timestamp.from(PLACED), PLACED.toString());
    readsAlike(
        model, "due", java.sql.Date.valueOf("2024-01-05"), LocalDate.of(2024, 1, 5).atStartOfDay());
    Instant far = Instant.parse("9999-01-01T00:00:00Z");
    assert model.predict(with("placed", far)) == model.predict(with("placed", far.toString()));
    model.predict(with("placed", LocalDate.of(2024, 3, 20).atStartOfDay()));
    model.predict(with("placed", LocalDate.of(2024, 3, 21).atStartOfDay()));
  }

  static void mistakes(Model model) {
    Map<String, Object> lacking = with("town", "Oslo");
    lacking.remove("city");
    refuses("needs the column 'city'", () -> model.predict(lacking));
    assert model.predict(List.of(lacking, ROW))[0] == model.predict(with("city", null));
    lacking.put(" city", "Oslo");
    assert model.predict(lacking) == model.predict(ROW);
    assert model.predict(List.of()).length == 0;
    refuses("row 1: column 'member' holds the text '😀'",
        () -> model.predict(List.of(ROW, with("member", "😀"))));
    refuses("column 'placed' holds numbers", () -> model.predict(with("placed", 1710932399L)));
    refuses(
        "column 'city' holds a java.lang.Object", () -> model.predict(with("city", new Object())));
    refuses("out of range", () -> model.predict(with("placed", Instant.MAX)));
  }

  static void closing(Model model) throws Exception {
    CountDownLatch started = new CountDownLatch(1);
    double expected = model.predict(ROW);
    CompletableFuture<Void> scoring = CompletableFuture.runAsync(() -> refuses("closed", () -> {
      while (model.predict(ROW) == expected) started.countDown();
    }));
    started.await();
    model.close();
    model.close();
    scoring.get();
  }

  public static void main(String[] arguments) throws Exception {
    byte[] content = Files.readAllBytes(Path.of(arguments[0], "default.hbm"));
    refuses("", () -> Model.load(Arrays.copyOf(content, content.length / 2)));
    Model model = Model.load(content);
    assert model.metadata().equals(Map.of("größe", "😀"));
    assert model.reasons(ROW).stream().allMatch(each -> each.value() == ROW.get(each.column()));
    types(model);
    mistakes(model);
    closing(model);
    Model several = Model.load(Path.of(arguments[0], "classes.hbm"));
    refuses("use predictOutputs", () -> several.predict(ROW));
    Model shifted = Model.load(Path.of(arguments[0], "offset.hbm"));
    refuses("a number under 'exposure'", () -> shifted.predict(ROW));
    refuses("not finite", () -> shifted.predict(with("exposure", Double.NaN)));
    refuses("no classes", () -> shifted.predictLabel(with("exposure", 1)));
  }
}

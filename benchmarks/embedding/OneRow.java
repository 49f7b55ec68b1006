import hornbeam.Model;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** Times maps: OneRow MODEL ROWS. embedding.py describes the rows and the turns. */
public class OneRow {
  static Object parse(String cell) {
    return switch (cell.charAt(0)) {
      case 's' -> cell.substring(1);
      case 't' -> Instant.ofEpochSecond(Long.parseLong(cell.substring(1)));
      case 'n' -> Double.valueOf(cell.substring(1));
      default -> null;
    };
  }

  public static void main(String[] arguments) throws Exception {
    Model model = Model.load(Path.of(arguments[0]));
    List<Map<String, Object>> rows = new ArrayList<>();
    for (Iterator<String> cells = Files.readAllLines(Path.of(arguments[1])).iterator();
        cells.hasNext();) {
      Map<String, Object> row = new HashMap<>();
      for (String name : model.columns()) row.put(name.intern(), parse(cells.next()));
      rows.add(row);
    }
    while (System.in.read() >= 0) {
      double sum = 0, start = System.nanoTime();
      for (Map<String, Object> row : rows) sum += model.predict(row);
      double middle = System.nanoTime(), unit = 1e3 * rows.size();
      model.predict(rows);
      System.out.println(
          (middle - start) / unit + " " + (System.nanoTime() - middle) / unit + " " + sum);
    }
  }
}

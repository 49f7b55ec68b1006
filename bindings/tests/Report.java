import static java.nio.charset.StandardCharsets.UTF_8;

import hornbeam.Model;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Scores a file of names and then rows, whose cells are TYPE:VALUE, and prints a Python dict. */
public class Report {
  static Object parse(String cell) {
    String text = cell.substring(cell.indexOf(':') + 1);
    return switch (cell.substring(0, cell.indexOf(':'))) {
      case "NoneType" -> null;
      case "int" -> Long.valueOf(text);
      case "float" -> Double.valueOf(text);
      case "bool" -> Boolean.valueOf(text);
      case "date" -> LocalDate.parse(text);
      case "datetime" -> Instant.parse(text.replace(' ', 'T'));
      default -> text;
    };
  }

  static List<Map<String, Object>> readRows(Path path) throws Exception {
    List<String> lines = Files.readAllLines(path);
    String[] names = lines.get(0).split("\t");
    List<Map<String, Object>> rows = new ArrayList<>();
    for (String line : lines.subList(1, lines.size())) {
      Map<String, Object> row = new HashMap<>();
      for (String cell : line.split("\t")) row.put(names[row.size()], parse(cell));
      rows.add(row);
    }
    return rows;
  }

  public static void main(String[] arguments) throws Exception {
    List<Map<String, Object>> rows = readRows(Path.of(arguments[1]));
    try (Model model = Model.load(Path.of(arguments[0]))) {
      Object[] singly = rows.parallelStream().map(model::predictOutputs).toArray();
      List<String> labels = model.classes().isEmpty() ? List.of() : model.predictLabel(rows);
      String report = "{'singly': %s, 'together': %s, 'labels': %s, 'reasons': %s}".formatted(
          Arrays.deepToString(singly), Arrays.deepToString(model.predictOutputs(rows)),
          labels.stream().map("'%s'" ::formatted).toList(),
          model.reasons(rows.get(0))
              .stream()
              .map(each -> "['%s', %s]".formatted(each.column(), each.effect()))
              .toList());
      System.out.writeBytes(report.getBytes(UTF_8));
      System.out.flush();
    }
  }
}

/* Scores one row from the command line. A column that is not given is missing.
 *
 *     make library
 *     cc examples/score.c -Ibuild/library build/library/libhornbeam.a -lstdc++ -lm -o score
 *     ./score late.hbm carrier=UA distance=1400
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hornbeam.h"

static void fail(const char* problem, const char* detail) {
  fprintf(stderr, "%s: %s\n", problem, detail);
  exit(1);
}

static size_t find_column(const hornbeam_model* model, const char* name) {
  size_t column = 0;
  while (strcmp(hornbeam_column_name(model, column), name) != 0) {
    if (++column == hornbeam_column_count(model)) fail("the model has no such column", name);
  }
  return column;
}

static double read_value(const hornbeam_model* model, size_t column, const char* text) {
  if (hornbeam_column_kind(model, column) == HORNBEAM_CATEGORY) {
    return hornbeam_category_code(model, column, text);
  }
  char* end;
  const double number = strtod(text, &end);
  if (end == text || *end) fail("not a number", text);
  return number;
}

int main(int argc, char** argv) {
  hornbeam_model* model;
  if (argc < 2) fail("usage", "score MODEL [COLUMN=VALUE]...");
  if (hornbeam_load(argv[1], &model) != HORNBEAM_OK) fail("cannot load", hornbeam_last_error());

  const size_t columns = hornbeam_column_count(model), outputs = hornbeam_output_count(model);
  double* row = malloc((columns + outputs) * sizeof(double));
  if (!row) fail("cannot score", "out of memory");
  for (size_t column = 0; column < columns; ++column) row[column] = NAN;
  for (int i = 2; i < argc; ++i) {
    char* equals = strchr(argv[i], '=');
    if (!equals) fail("not COLUMN=VALUE", argv[i]);
    *equals = '\0';
    const size_t column = find_column(model, argv[i]);
    row[column] = read_value(model, column, equals + 1);
  }

  double* predictions = row + columns;
  if (hornbeam_predict(model, row, 1, predictions) != HORNBEAM_OK) {
    fail("cannot score", hornbeam_last_error());
  }
  for (size_t k = 0; k < outputs; ++k) printf("%.17g\n", predictions[k]);
  free(row);
  hornbeam_free(model);
  return 0;
}

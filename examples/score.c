/* Scores one row from the command line. A column that is not given is missing.
 *
 *     make library
 *     cc examples/score.c -Ibuild/library build/library/libhornbeam.a -lstdc++ -lm -o score
 *     ./score late.hbm carrier=UA distance=1400 departure=2013-03-01T08:30-05:00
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

/* A number is a time or a duration in seconds. Text is left to the model. */
static int set_value(const hornbeam_model* model, hornbeam_row* row, size_t column,
                     const char* text) {
  char* end;
  const double number = strtod(text, &end);
  const int kind = hornbeam_column_kind(model, column);
  if (kind == HORNBEAM_CATEGORY || end == text || *end) {
    return hornbeam_row_set_text(row, column, text, strlen(text));
  }
  if (kind == HORNBEAM_NUMBER) return hornbeam_row_set_number(row, column, number);
  if (isnan(number)) return hornbeam_row_set_missing(row, column);
  if (number > 9e12 || number < -9e12) fail("too many seconds", text);
  return (kind == HORNBEAM_DATETIME ? hornbeam_row_set_time : hornbeam_row_set_duration)(
      row, column, (int64_t)(number * 1e6 + (number < 0 ? -0.5 : 0.5)), HORNBEAM_MICROSECONDS);
}

int main(int argc, char** argv) {
  hornbeam_model* model;
  if (argc < 2) fail("usage", "score MODEL [COLUMN=VALUE]...");
  if (hornbeam_load(argv[1], &model) != HORNBEAM_OK) fail("cannot load", hornbeam_last_error());

  hornbeam_row* row;
  const size_t outputs = hornbeam_output_count(model);
  double* predictions = malloc(outputs * sizeof(double));
  if (!predictions || hornbeam_row_new(model, &row)) fail("cannot score", "out of memory");
  for (int i = 2; i < argc; ++i) {
    char* equals = strchr(argv[i], '=');
    if (!equals) fail("not COLUMN=VALUE", argv[i]);
    *equals = '\0';
    const size_t column = hornbeam_find_column(model, argv[i], strlen(argv[i]));
    if (column == HORNBEAM_NO_COLUMN) fail("the model has no such column", argv[i]);
    if (set_value(model, row, column, equals + 1)) fail("cannot read", hornbeam_last_error());
  }

  if (hornbeam_row_predict(row, predictions)) fail("cannot score", hornbeam_last_error());
  for (size_t k = 0; k < outputs; ++k) printf("%.17g\n", predictions[k]);
  free(predictions);
  hornbeam_row_free(row);
  hornbeam_free(model);
  return 0;
}

/* score MODEL ROWS [OFFSETS]: reads files of doubles, and writes doubles to standard output.
 * For float64 rows and then float32, it gives predictions and then margins, each first as one
 * batch and then row by row. */
#include <stdio.h>
#include <stdlib.h>

#include "hornbeam.h"

static double* read_doubles(const char* path, size_t* count) {
  FILE* file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END) != 0) exit(2);
  *count = (size_t)ftell(file) / sizeof(double);
  double* values = malloc(*count * sizeof(double));
  rewind(file);
  if (fread(values, sizeof(double), *count, file) != *count) exit(2);
  fclose(file);
  return values;
}

static void check(int status) {
  if (status == HORNBEAM_OK) return;
  fprintf(stderr, "%s\n", hornbeam_last_error());
  exit(1);
}

int main(int argc, char** argv) {
  hornbeam_model* model;
  size_t count, offset_count;
  check(hornbeam_load(argv[1], &model));
  const double* doubles = read_doubles(argv[2], &count);
  const double* offsets = argc > 3 ? read_doubles(argv[3], &offset_count) : NULL;
  const size_t columns = hornbeam_column_count(model), margins = hornbeam_margin_count(model);
  const size_t rows = count / columns;
  float* floats = malloc(count * sizeof(float));
  double* out = malloc(rows * margins * sizeof(double));
  for (size_t i = 0; i < count; ++i) floats[i] = (float)doubles[i];

  for (int pass = 0; pass < 8; ++pass) {
    const int is_float32 = pass & 4, result = pass & 2 ? HORNBEAM_MARGINS : HORNBEAM_PREDICTIONS;
    const size_t batch = pass & 1 ? 1 : rows;
    const size_t width = result == HORNBEAM_MARGINS ? margins : hornbeam_output_count(model);
    for (size_t row = 0; row < rows; row += batch) {
      const double* own = offsets ? offsets + row * margins : NULL;
      check(is_float32
                ? hornbeam_score_float32(model, floats + row * columns, own, batch, result, out)
                : hornbeam_score(model, doubles + row * columns, own, batch, result, out));
      fwrite(out, sizeof(double), batch * width, stdout);
    }
  }
  hornbeam_free(model);
  return 0;
}

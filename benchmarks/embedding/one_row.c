/* Times a row builder: one_row MODEL ROWS. embedding.py describes the rows and the turns. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "hornbeam.h"

enum { MOST_CELLS = 1 << 20 };

static struct {
  char type, *text;
  size_t length;
  double number;
} cells[MOST_CELLS];

static void set(hornbeam_row* row, size_t column, size_t at) {
  switch (cells[at].type) {
    case 's': hornbeam_row_set_text(row, column, cells[at].text, cells[at].length); break;
    case 't':
      hornbeam_row_set_time(row, column, (int64_t)cells[at].number, HORNBEAM_SECONDS);
      break;
    case 'n': hornbeam_row_set_number(row, column, cells[at].number); break;
    default: hornbeam_row_set_missing(row, column);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

int main(int count, char** arguments) {
  hornbeam_model* model;
  hornbeam_row* row;
  FILE* file = count == 3 ? fopen(arguments[2], "r") : NULL;
  if (!file || hornbeam_load(arguments[1], &model) || hornbeam_row_new(model, &row)) return 1;
  size_t size = 0;
  for (char line[256]; size < MOST_CELLS && fgets(line, sizeof line, file); ++size) {
    cells[size].type = line[0];
    cells[size].length = strlen(line) - 2;
    cells[size].text = strdup(line + 1);
    cells[size].number = atof(line + 1);
  }
  const size_t width = hornbeam_column_count(model);
  while (getchar() != EOF) {
    double sum = 0, prediction;
    const double start = now();
    for (size_t first = 0; first < size; first += width) {
      for (size_t column = 0; column < width; ++column) set(row, column, first + column);
      if (hornbeam_row_predict(row, &prediction)) return 1;
      sum += prediction;
    }
    printf("%f nan %.17g\n", (now() - start) / (double)(size / width), sum);
    fflush(stdout);
  }
  return 0;
}

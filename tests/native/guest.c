/* guest MODEL: how the library behaves in its host. It replaces glibc's allocator, to count and to
 * refuse allocations, and prints a line for each finding. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hornbeam.h"

enum { THREADS = 4, ROWS = 700 };

void *__libc_malloc(size_t), *__libc_memalign(size_t, size_t);

static __thread long allocations, refuse_from = -1;

static int refuses(void) { return ++allocations > refuse_from && refuse_from >= 0; }
void* malloc(size_t size) { return refuses() ? NULL : __libc_malloc(size); }
void* aligned_alloc(size_t alignment, size_t size) {
  return refuses() ? NULL : __libc_memalign(alignment, size);
}

static hornbeam_model* model;
static double *rows, *expected;
static size_t columns, outputs;
static long row_allocations, mismatches;

/* Sends each column values of every kind that it takes, and counts the failures. */
static long build_rows(hornbeam_row* row, double* out) {
  static const char* const labels[] = {"kind 3", " kind 3 ", "an unseen label that is long", "7.0"};
  long wrong = 0;
  for (size_t turn = 0; turn < 4; ++turn) {
    hornbeam_finding findings[16];
    size_t count;
    hornbeam_row_clear(row);
    for (size_t column = 0; column < columns; ++column) {
      const int kind = hornbeam_column_kind(model, column);
      if (kind == HORNBEAM_CATEGORY) {
        wrong += hornbeam_row_set_text(row, column, labels[turn], strlen(labels[turn]));
      } else if (kind == HORNBEAM_DATETIME) {
        wrong += hornbeam_row_set_text(row, column, "2024-03-01T08:30:00.25+01:00", 28);
        wrong += hornbeam_row_set_time(row, column, 1709278200250, HORNBEAM_MILLISECONDS);
      } else {
        wrong += hornbeam_row_set_integer(row, column, INT64_MAX);
        wrong += hornbeam_row_set_number(row, column, 0.5);
      }
    }
    wrong += hornbeam_row_predict(row, out) + hornbeam_row_check(row, findings, 16, &count);
  }
  return wrong;
}

static void* score_rows(void* unused) {
  double* out = malloc(ROWS * outputs * sizeof(double));
  long wrong = 0;
  hornbeam_row* builder;
  wrong += hornbeam_row_new(model, &builder) != HORNBEAM_OK;
  allocations = 0;
  wrong += build_rows(builder, out);
  for (size_t row = 0; row < ROWS; ++row) {
    wrong += hornbeam_predict(model, rows + row * columns, 1, out + row * outputs) != HORNBEAM_OK;
    hornbeam_category_code(model, row % columns, "a label that is too long for a short string");
  }
  __atomic_add_fetch(&row_allocations, allocations, __ATOMIC_SEQ_CST);
  wrong += memcmp(out, expected, ROWS * outputs * sizeof(double)) != 0;
  wrong += hornbeam_predict(model, rows, ROWS, out) != HORNBEAM_OK;
  wrong += memcmp(out, expected, ROWS * outputs * sizeof(double)) != 0;
  hornbeam_row_free(builder);
  __atomic_add_fetch(&mismatches, wrong, __ATOMIC_SEQ_CST);
  return unused;
}

/* Lets memory run out later and later, until a load and a batch succeed. */
static long survive_shortages(const char* path) {
  for (long failures = 0;; ++failures) {
    hornbeam_model* own;
    allocations = 0;
    refuse_from = failures;
    int status = hornbeam_load(path, &own);
    if (status == HORNBEAM_OK) status = hornbeam_predict(own, rows, ROWS, expected);
    refuse_from = -1;
    hornbeam_free(own);
    if (status == HORNBEAM_OK) return failures;
    if (status != HORNBEAM_OUT_OF_MEMORY && status != HORNBEAM_UNREADABLE_FILE) exit(status);
  }
}

static int thread_count(void) {
  char line[256];
  int count = 0;
  FILE* status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status)) sscanf(line, "Threads: %d", &count);
  return count;
}

int main(int argc, char** argv) {
  if (argc != 2 || hornbeam_load(argv[1], &model) != HORNBEAM_OK) return 1;
  columns = hornbeam_column_count(model);
  outputs = hornbeam_output_count(model);
  rows = malloc(ROWS * columns * sizeof(double));
  expected = malloc(ROWS * outputs * sizeof(double));
  for (size_t i = 0; i < ROWS * columns; ++i) rows[i] = rand() % 3;
  printf("shortages %ld\n", survive_shortages(argv[1]));
  printf("threads %d\n", thread_count());

  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; ++i) pthread_create(&threads[i], NULL, score_rows, NULL);
  for (int i = 0; i < THREADS; ++i) pthread_join(threads[i], NULL);
  printf("row_allocations %ld\nmismatches %ld\n", row_allocations, mismatches);
  return 0;
}

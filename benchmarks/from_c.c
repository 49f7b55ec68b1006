/* Times calls from C, on one LightGBM model of two classes. from_c.py builds and runs this:
 *
 *     from_c ROWS MODEL.hbm MODEL.txt LIGHTGBM_LIBRARY TL2CGEN_LIBRARY...
 *
 * Each line of output has an engine, the rows in a call, the median and 99th percentile in
 * microseconds, and the largest difference from hornbeam's answers.
 */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "hornbeam.h"

enum { COLUMNS = 28, ROWS = 100000, TURNS = 10, MOST_CALLS = 20000, MOST_ENGINES = 8 };
enum { LIGHTGBM_FLOAT64 = 1 };

typedef struct Engine {
  const char* name;
  void (*score)(const struct Engine*, const double* rows, int count, double* out);
  void *model, *one_row_settings;
  int (*one_row)(void*, const void*, int64_t*, double*);
  int (*many_rows)(void*, const void*, int, int32_t, int32_t, int, int, int, int, const char*,
                   int64_t*, double*);
  void (*compiled)(void*, int, double*);
  double answers[ROWS], microseconds[MOST_CALLS];
} Engine;

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static void* find(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW);
  require(handle && dlsym(handle, name), name);
  return dlsym(handle, name);
}

static void score_hornbeam(const Engine* engine, const double* rows, int count, double* out) {
  require(!hornbeam_predict(engine->model, rows, (size_t)count, out), "hornbeam_predict");
}

static void score_lightgbm(const Engine* engine, const double* rows, int count, double* out) {
  int64_t length;
  const int status = count == 1
                         ? engine->one_row(engine->one_row_settings, rows, &length, out)
                         : engine->many_rows(engine->model, rows, LIGHTGBM_FLOAT64, count, COLUMNS,
                                             1, 0, 0, -1, "num_threads=1", &length, out);
  require(!status, "LightGBM's prediction");
}

/* The generated function itself, with none of TL2cgen's runtime. It may overwrite its row. */
static void score_compiled(const Engine* engine, const double* rows, int count, double* out) {
  for (int row = 0; row < count; ++row) {
    double entries[COLUMNS];
    memcpy(entries, rows + row * COLUMNS, sizeof entries);
    out[row] = 0;
    engine->compiled(entries, 0, out + row);
  }
}

static void open_lightgbm(Engine* engine, const char* library, const char* path) {
  int (*load)(const char*, int*, void**) = find(library, "LGBM_BoosterCreateFromModelfile");
  int (*prepare)(void*, int, int, int, int, int32_t, const char*, void**) =
      find(library, "LGBM_BoosterPredictForMatSingleRowFastInit");
  int rounds;
  require(!load(path, &rounds, &engine->model), path);
  require(!prepare(engine->model, 0, 0, -1, LIGHTGBM_FLOAT64, COLUMNS, "num_threads=1",
                   &engine->one_row_settings),
          "LightGBM's settings");
  engine->one_row = find(library, "LGBM_BoosterPredictForMatSingleRowFast");
  engine->many_rows = find(library, "LGBM_BoosterPredictForMat");
  engine->name = "LightGBM";
  engine->score = score_lightgbm;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int ascending(const void* first, const void* second) {
  const double difference = *(const double*)first - *(const double*)second;
  return (difference > 0) - (difference < 0);
}

/* Each call has other rows than the last, so that no branch is learnt by heart. */
static void take_turn(Engine* engine, const double* rows, int size, int first_call, int calls) {
  engine->score(engine, rows, size, engine->answers);
  for (int call = first_call; call < first_call + calls; ++call) {
    const int first = call * size % ROWS;
    const double start = now();
    engine->score(engine, rows + first * COLUMNS, size, engine->answers + first);
    engine->microseconds[call] = now() - start;
  }
}

static void compare(Engine* engines, int count, const double* rows, int size, int calls) {
  for (int turn = 0; turn < TURNS; ++turn) {
    for (int index = 0; index < count; ++index) {
      take_turn(engines + index, rows, size, turn * calls / TURNS, calls / TURNS);
    }
  }
  for (Engine* engine = engines; engine < engines + count; ++engine) {
    double worst = 0;
    for (int row = 0; row < ROWS && row < size * calls; ++row) {
      const double difference = fabs(engine->answers[row] - engines->answers[row]);
      if (isnan(difference) || difference > worst) worst = difference;
    }
    qsort(engine->microseconds, (size_t)calls, sizeof(double), ascending);
    printf("%s\t%d\t%f\t%f\t%g\n", engine->name, size, engine->microseconds[calls / 2],
           engine->microseconds[calls * 99 / 100], worst);
  }
}

int main(int count, char** arguments) {
  static Engine engines[MOST_ENGINES];
  static double rows[ROWS * COLUMNS];
  require(count >= 5 && count - 3 <= MOST_ENGINES, "reading the arguments");
  FILE* file = fopen(arguments[1], "rb");
  require(file && fread(rows, sizeof rows, 1, file) == 1, arguments[1]);
  hornbeam_model* model;
  require(!hornbeam_load(arguments[2], &model), arguments[2]);
  engines[0].name = "hornbeam";
  engines[0].score = score_hornbeam;
  engines[0].model = model;
  open_lightgbm(engines + 1, arguments[4], arguments[3]);
  for (int index = 5; index < count; ++index) {
    engines[index - 3].name = arguments[index];
    engines[index - 3].score = score_compiled;
    engines[index - 3].compiled = find(arguments[index], "predict");
  }
  compare(engines, count - 3, rows, 1, MOST_CALLS);
  compare(engines, count - 3, rows, 1000, 300);
  return 0;
}

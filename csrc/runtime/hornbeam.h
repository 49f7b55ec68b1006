/* hornbeam.h: scores hornbeam's model files from C99, or from any language that can call it.
 *
 *     hornbeam_model* model;
 *     hornbeam_row* row;
 *     double chance;
 *     if (hornbeam_load("late.hbm", &model) != HORNBEAM_OK) puts(hornbeam_last_error());
 *     hornbeam_row_new(model, &row);
 *     hornbeam_row_set_text(row, hornbeam_find_column(model, "carrier", 7), "UA", 2);
 *     if (hornbeam_row_predict(row, &chance) != HORNBEAM_OK) puts(hornbeam_last_error());
 *     hornbeam_row_free(row);
 *     hornbeam_free(model);
 *
 * Predictions have the same bits as the Python package's, on any processor.
 *
 * A model never changes, so any number of threads may use one at once. The library starts no
 * threads, never throws and never aborts. Text is UTF-8, and text that a model returns lasts until
 * that model is freed. The functions that describe a model give 0, NULL, NaN or -1 for a null model
 * or a position out of range.
 */
#ifndef HORNBEAM_H
#define HORNBEAM_H

#include <stddef.h>
#include <stdint.h>

#define HORNBEAM_VERSION "0.2.0"

#if defined(_WIN32) && defined(HORNBEAM_BUILDING)
#define HORNBEAM_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define HORNBEAM_API __attribute__((visibility("default")))
#else
#define HORNBEAM_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the library that is running; HORNBEAM_VERSION is that of this header. */
HORNBEAM_API const char* hornbeam_version(void);

/* ---- Errors ---- */

/* What the calls that can fail return. */
enum hornbeam_status {
  HORNBEAM_OK = 0,
  HORNBEAM_BAD_ARGUMENT = 1,    /* a null pointer, a value that does not fit, a missing offset */
  HORNBEAM_UNREADABLE_FILE = 2, /* the system could not open or read the path */
  HORNBEAM_BAD_MODEL = 3,       /* the bytes are damaged, or come from a newer release */
  HORNBEAM_OUT_OF_MEMORY = 4,
  HORNBEAM_INTERNAL_ERROR = 5
};

/* The cause of this thread's latest failure, or "". It lasts until the thread's next failure. */
HORNBEAM_API const char* hornbeam_last_error(void);

/* ---- Loading ---- */

typedef struct hornbeam_model hornbeam_model;

/* Both read hornbeam's own format; `hornbeam convert` makes it from other libraries' files. On
 * failure *model is NULL. The bytes are not needed after the call. */
HORNBEAM_API int hornbeam_load(const char* path, hornbeam_model** model);
HORNBEAM_API int hornbeam_load_bytes(const void* bytes, size_t size, hornbeam_model** model);

/* No thread may still be using the model. NULL is allowed. */
HORNBEAM_API void hornbeam_free(hornbeam_model* model);

/* ---- Columns ---- */

/* What an encoded row holds for a column. For every kind, NaN is a missing value. */
enum hornbeam_kind {
  HORNBEAM_NUMBER = 0,   /* the number; 0 or 1 for false or true */
  HORNBEAM_CATEGORY = 1, /* the label's code, never the label, even if that is a number */
  HORNBEAM_DATETIME = 2, /* seconds since 1970 began, in UTC */
  HORNBEAM_DURATION = 3, /* seconds */
  HORNBEAM_TEXT = 4      /* nothing can: such a model is scored by a row builder, or from Arrow */
};

HORNBEAM_API size_t hornbeam_column_count(const hornbeam_model* model);
/* "0", "1" and so on, if the model was trained on a bare array. */
HORNBEAM_API const char* hornbeam_column_name(const hornbeam_model* model, size_t column);
HORNBEAM_API int hornbeam_column_kind(const hornbeam_model* model, size_t column);

/* The position of the column with this name, or HORNBEAM_NO_COLUMN. Spaces around it do not count.
 */
#define HORNBEAM_NO_COLUMN ((size_t)-1)
HORNBEAM_API size_t hornbeam_find_column(const hornbeam_model* model, const char* utf8,
                                         size_t length);

/* A column's codes run from 0 up to its count. Labels that are not text are written as Python
 * prints them: "3", "0.5", "True". */
HORNBEAM_API size_t hornbeam_category_count(const hornbeam_model* model, size_t column);
HORNBEAM_API const char* hornbeam_category_label(const hornbeam_model* model, size_t column,
                                                 size_t code);

/* A label's code, or NaN if the model never saw it, so that it is scored as missing. The first
 * takes a label exactly as hornbeam_category_label writes it; the second, one that is a number. A
 * row builder is safer: it also matches a label that comes in another type, or refuses it. Some
 * imported models have a code for unseen labels too. CatBoost's are hashes, which need rows of
 * doubles. */
HORNBEAM_API double hornbeam_category_code(const hornbeam_model* model, size_t column,
                                           const char* utf8_label);
HORNBEAM_API double hornbeam_category_code_of_number(const hornbeam_model* model, size_t column,
                                                     double label);

/* ---- Outputs ---- */

/* How many predictions a row gets: one for a regression, one for two classes (the probability of
 * the second), and otherwise one for each class, target or quantile. The normal loss gives two: a
 * mean and a standard deviation. */
HORNBEAM_API size_t hornbeam_output_count(const hornbeam_model* model);
/* How many margins a row gets, and offsets it takes. That is the output count, except for an
 * imported model whose one prediction is the number of a class. */
HORNBEAM_API size_t hornbeam_margin_count(const hornbeam_model* model);

/* The classes, in the order of the outputs. A regression has none. */
HORNBEAM_API size_t hornbeam_class_count(const hornbeam_model* model);
HORNBEAM_API const char* hornbeam_class_label(const hornbeam_model* model, size_t index);
/* With two classes and one output, the second class wins above this prediction. */
HORNBEAM_API double hornbeam_decision_threshold(const hornbeam_model* model);

/* 1 if the model was trained with an offset. It then scores only with offsets. */
HORNBEAM_API int hornbeam_needs_offset(const hornbeam_model* model);
/* The name of the column that held the offset in training, or NULL. */
HORNBEAM_API const char* hornbeam_offset_column(const hornbeam_model* model);

/* ---- Metadata: the text that `with_metadata` saved with the model ---- */

/* The text under a key, or NULL. */
HORNBEAM_API const char* hornbeam_metadata(const hornbeam_model* model, const char* key);
HORNBEAM_API size_t hornbeam_metadata_count(const hornbeam_model* model);
HORNBEAM_API const char* hornbeam_metadata_key(const hornbeam_model* model, size_t index);

/* ---- Scoring encoded rows ----
 *
 * `rows` holds one row after another, each with hornbeam_column_count values. `out` receives one
 * row of results after another, and must not overlap the input. On failure its contents are
 * unknown. A model that has a column of HORNBEAM_TEXT is refused here, and by the calls that
 * encode.
 *
 * Scoring one row allocates nothing and takes no lock. It uses about 34 KiB of stack. A model that
 * needs more, with upwards of 1,000 columns or outputs or 128,000 distinct category sets, makes
 * each thread allocate once, on its first row.
 */

/* Predictions on the target's scale. */
HORNBEAM_API int hornbeam_predict(const hornbeam_model* model, const double* rows, size_t row_count,
                                  double* out);
HORNBEAM_API int hornbeam_predict_float32(const hornbeam_model* model, const float* rows,
                                          size_t row_count, double* out);

enum hornbeam_result {
  HORNBEAM_PREDICTIONS = 0, /* hornbeam_output_count for each row */
  HORNBEAM_MARGINS = 1      /* hornbeam_margin_count for each row: the sums before the link */
};

/* The general form. `offsets` is NULL, or hornbeam_margin_count finite numbers for each row, which
 * are added to its margins. `result` is a hornbeam_result. */
HORNBEAM_API int hornbeam_score(const hornbeam_model* model, const double* rows,
                                const double* offsets, size_t row_count, int result, double* out);
HORNBEAM_API int hornbeam_score_float32(const hornbeam_model* model, const float* rows,
                                        const double* offsets, size_t row_count, int result,
                                        double* out);

/* Exact SHAP values. For each row and column, `values` receives hornbeam_margin_count numbers. A
 * row's values and the expected margin add up to its margin, before any offset. `expected_margins`
 * is NULL, or receives hornbeam_margin_count numbers. This call allocates. */
HORNBEAM_API int hornbeam_explain(const hornbeam_model* model, const double* rows, size_t row_count,
                                  double* values, double* expected_margins);

/* For a model that has been calibrated: a lower and an upper bound for each row, which hold the
 * target with the probability `coverage`. `offsets` is as above. This call allocates. */
HORNBEAM_API int hornbeam_predict_interval(const hornbeam_model* model, const double* rows,
                                           const double* offsets, size_t row_count, double coverage,
                                           double* bounds);

/* ---- How values differ from the training data ---- */

enum hornbeam_problem {
  HORNBEAM_OUT_OF_RANGE = 0,    /* below the least or above the greatest in training */
  HORNBEAM_UNSEEN_CATEGORY = 1, /* a label that training did not see */
  HORNBEAM_MISSING_VALUE = 2,   /* no value, where training always had one */
  HORNBEAM_TIME_ZONE = 3        /* no zone where training had one other than UTC, or the reverse */
};

/* `count` rows have this hornbeam_problem in the column, from `first_row` on. They are still
 * scored. A check sets its `count` to the number of findings, and writes the first `capacity` of
 * them. */
typedef struct hornbeam_finding {
  size_t column;
  int problem;
  size_t count, first_row;
} hornbeam_finding;

/* ---- Building a row ----
 *
 * A row builder takes values as they come, and reads them by the same rules as Python. A column
 * that is not set is missing. A value of the wrong kind is an error, and so is every use of the row
 * until that column is set again or the row is cleared: it is enough to test the last status.
 *
 * Only hornbeam_row_new allocates. A builder serves one thread at a time, and is freed before its
 * model.
 */

typedef struct hornbeam_row hornbeam_row;

HORNBEAM_API int hornbeam_row_new(const hornbeam_model* model, hornbeam_row** row);
HORNBEAM_API void hornbeam_row_free(hornbeam_row* row);
/* Makes every value missing, for the next row. */
HORNBEAM_API void hornbeam_row_clear(hornbeam_row* row);

/* A label or free text; ISO 8601 for a time or a duration; yes or no for a column of 0 and 1. NULL
 * is missing. */
HORNBEAM_API int hornbeam_row_set_text(hornbeam_row* row, size_t column, const char* utf8,
                                       size_t length);
/* A number or a label, never a time. NaN is missing. Only the second keeps a long id whole. */
HORNBEAM_API int hornbeam_row_set_number(hornbeam_row* row, size_t column, double number);
HORNBEAM_API int hornbeam_row_set_integer(hornbeam_row* row, size_t column, int64_t integer);
HORNBEAM_API int hornbeam_row_set_boolean(hornbeam_row* row, size_t column, int truth);
HORNBEAM_API int hornbeam_row_set_missing(hornbeam_row* row, size_t column);

enum hornbeam_unit {
  HORNBEAM_SECONDS = 1,
  HORNBEAM_MILLISECONDS = 2,
  HORNBEAM_MICROSECONDS = 3,
  HORNBEAM_NANOSECONDS = 4
};

/* A time counts from the start of 1970 in UTC. `unit` is a hornbeam_unit. */
HORNBEAM_API int hornbeam_row_set_time(hornbeam_row* row, size_t column, int64_t since_1970,
                                       int unit);
HORNBEAM_API int hornbeam_row_set_duration(hornbeam_row* row, size_t column, int64_t length,
                                           int unit);

/* As hornbeam_predict and hornbeam_score, for this one row. */
HORNBEAM_API int hornbeam_row_predict(const hornbeam_row* row, double* out);
HORNBEAM_API int hornbeam_row_score(const hornbeam_row* row, const double* offsets, int result,
                                    double* out);
/* Writes the encoded row, for a batch or for hornbeam_explain and hornbeam_predict_interval. */
HORNBEAM_API int hornbeam_row_encode(const hornbeam_row* row, double* out);
HORNBEAM_API int hornbeam_row_check(const hornbeam_row* row, hornbeam_finding* findings,
                                    size_t capacity, size_t* count);

/* ---- Batches of built rows ----
 *
 * A batch collects copies of a builder's rows, to score them together, which is many times quicker
 * than one by one. It also serves models that read text. Each column must have been set, if only to
 * missing, in at least one row: a misspelt name is then an error.
 *
 * These calls allocate. A batch serves one thread at a time, and is freed before its model.
 */

typedef struct hornbeam_batch hornbeam_batch;

HORNBEAM_API int hornbeam_batch_new(const hornbeam_model* model, hornbeam_batch** batch);
HORNBEAM_API void hornbeam_batch_free(hornbeam_batch* batch);
/* `offset_count` is 0, 1 for an offset that serves every margin, or hornbeam_margin_count. */
HORNBEAM_API int hornbeam_batch_add(hornbeam_batch* batch, const hornbeam_row* row,
                                    const double* offsets, size_t offset_count);
/* The warning that Python would give for the rows, such as of a time without its zone, or NULL. */
HORNBEAM_API const char* hornbeam_batch_warning(const hornbeam_batch* batch);

/* As hornbeam_score and hornbeam_explain. */
HORNBEAM_API int hornbeam_batch_score(const hornbeam_batch* batch, int result, double* out);
HORNBEAM_API int hornbeam_batch_explain(const hornbeam_batch* batch, double* values,
                                        double* expected_margins);
/* Writes each row's class, as an index for hornbeam_class_label. */
HORNBEAM_API int hornbeam_batch_classify(const hornbeam_batch* batch, int32_t* classes);

/* ---- Arrow ----
 *
 * These take a record batch by the Arrow C Data Interface: a struct array, whose children match the
 * model's columns by name. Other children are ignored. The batch stays the caller's, who releases
 * it. A model that needs an offset takes it from its column, unless `offsets` are given.
 */

/* Arrow's specification fixes these definitions, and the guard that lets several headers have them.
 */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  struct ArrowSchema **children, *dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  struct ArrowArray **children, *dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

#endif

HORNBEAM_API int hornbeam_predict_arrow(const hornbeam_model* model,
                                        const struct ArrowSchema* schema,
                                        const struct ArrowArray* array, double* out);
HORNBEAM_API int hornbeam_score_arrow(const hornbeam_model* model, const struct ArrowSchema* schema,
                                      const struct ArrowArray* array, const double* offsets,
                                      int result, double* out);
/* Writes the encoded rows, for hornbeam_explain and hornbeam_predict_interval. */
HORNBEAM_API int hornbeam_encode_arrow(const hornbeam_model* model,
                                       const struct ArrowSchema* schema,
                                       const struct ArrowArray* array, double* out);
HORNBEAM_API int hornbeam_check_arrow(const hornbeam_model* model, const struct ArrowSchema* schema,
                                      const struct ArrowArray* array, hornbeam_finding* findings,
                                      size_t capacity, size_t* count);

#ifdef __cplusplus
}
#endif

#endif

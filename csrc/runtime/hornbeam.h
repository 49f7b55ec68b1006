/* hornbeam.h: scores hornbeam's model files from C99, or from any language that can call it.
 *
 *     hornbeam_model* model;
 *     if (hornbeam_load("late.hbm", &model) != HORNBEAM_OK) puts(hornbeam_last_error());
 *     double row[2] = {hornbeam_category_code(model, 0, "UA"), 1400}, chance;
 *     hornbeam_predict(model, row, 1, &chance);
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

/* ---- Errors ---- */

/* What the calls that can fail return. */
enum hornbeam_status {
  HORNBEAM_OK = 0,
  HORNBEAM_BAD_ARGUMENT = 1,    /* a null pointer, an invalid category code, a missing offset */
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

/* What a row holds for a column. For every kind, NaN is a missing value. */
enum hornbeam_kind {
  HORNBEAM_NUMBER = 0,   /* the number; 0 or 1 for false or true */
  HORNBEAM_CATEGORY = 1, /* the label's code, never the label, even if that is a number */
  HORNBEAM_DATETIME = 2, /* seconds since 1970 began, in UTC */
  HORNBEAM_DURATION = 3  /* seconds */
};

HORNBEAM_API size_t hornbeam_column_count(const hornbeam_model* model);
/* "0", "1" and so on, if the model was trained on a bare array. */
HORNBEAM_API const char* hornbeam_column_name(const hornbeam_model* model, size_t column);
HORNBEAM_API int hornbeam_column_kind(const hornbeam_model* model, size_t column);

/* A column's codes run from 0 up to its count. Labels that are not text are written as Python
 * prints them: "3", "0.5", "True". */
HORNBEAM_API size_t hornbeam_category_count(const hornbeam_model* model, size_t column);
HORNBEAM_API const char* hornbeam_category_label(const hornbeam_model* model, size_t column,
                                                 size_t code);

/* A label's code, or NaN if the model never saw it, so that it is scored as missing. The first
 * takes a label as hornbeam_category_label writes it; the second, one that is a number. */
HORNBEAM_API double hornbeam_category_code(const hornbeam_model* model, size_t column,
                                           const char* utf8_label);
HORNBEAM_API double hornbeam_category_code_of_number(const hornbeam_model* model, size_t column,
                                                     double label);

/* ---- Outputs ---- */

/* How many predictions a row gets: one for a regression, one for two classes (the probability of
 * the second), and otherwise one for each class, target or quantile. */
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

/* ---- Scoring ----
 *
 * `rows` holds one row after another, each with hornbeam_column_count values. `out` receives one
 * row of results after another, and must not overlap the input. On failure its contents are
 * unknown.
 *
 * Scoring one row allocates nothing and takes no lock. It uses about 34 KiB of stack. A model that
 * needs more, with upwards of 1,000 columns or outputs, makes each thread allocate once, on its
 * first row.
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

#ifdef __cplusplus
}
#endif

#endif

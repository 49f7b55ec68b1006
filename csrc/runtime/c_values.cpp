// The functions of hornbeam.h that take values as they come: rows, batches of them, and Arrow.
#include "runtime/c_calls.hpp"
// The header above must come first, as it sets how hornbeam.h declares its functions.
#include "read/times.hpp"
#include "runtime/record_batch.hpp"
#include "runtime/row_batch.hpp"

struct hornbeam_row : hornbeam::RowBuilder {
  using RowBuilder::RowBuilder;
};

struct hornbeam_batch : hornbeam::RowBatch {
  using RowBatch::RowBatch;
};

namespace hornbeam {
namespace {

template <class Row, class Work>
int with_row(Row* row, const Work& work) {
  return guarded([&] { require(row, "the row is null"), work(); });
}

int set_value(hornbeam_row* row, size_t column, const Value& value) {
  return with_row(row, [&] { row->set(column, value); });
}

int set_ticks(hornbeam_row* row, size_t column, Value::Type type, int64_t ticks, int unit) {
  constexpr int64_t kPerSecond[] = {1, 1000, 1'000'000, kNanosecondsInSecond};
  if (unit < HORNBEAM_SECONDS || unit > HORNBEAM_NANOSECONDS) {
    return with_row(row, [&] { row->refuse(column, "the unit is no hornbeam_unit"); });
  }
  const double seconds = ticks_to_seconds(ticks, kPerSecond[unit - HORNBEAM_SECONDS]);
  return set_value(row, column, Value::of_seconds(type, seconds, Zone::kUtc));
}

template <class Work>
int with_rows(const hornbeam_batch* batch, const void* out, const Work& work) {
  return guarded(
      [&] { require(batch && (out || !batch->rows()), "the batch or out is null"), work(); });
}

template <class Work>
int with_batch(const hornbeam_model* model, const ArrowSchema* schema, const ArrowArray* array,
               const Work& work) {
  return guarded([&] {
    require(model && schema && array, "the model, the schema or the array is null");
    work(RecordBatch(*model, *schema, *array));
  });
}

// Counts every finding, and writes as many as the caller has room for.
class FindingWriter {
 public:
  FindingWriter(hornbeam_finding* findings, size_t capacity, size_t* count)
      : findings_(findings), capacity_(capacity), count_(count) {
    require(count && (findings || !capacity), "findings or count is null");
    *count = 0;
  }

  void add(const Finding& found) {
    if ((*count_)++ >= capacity_) return;
    *findings_++ = {found.column, static_cast<int>(found.problem), found.count, found.first_row};
  }

 private:
  hornbeam_finding* findings_;
  size_t capacity_, *count_;
};

}  // namespace
}  // namespace hornbeam

using namespace hornbeam;

int hornbeam_row_new(const hornbeam_model* model, hornbeam_row** row) {
  if (row) *row = nullptr;
  return guarded([&] {
    require(model && row, "the model or the row is null");
    *row = new hornbeam_row(*model);
  });
}

void hornbeam_row_free(hornbeam_row* row) { delete row; }

void hornbeam_row_clear(hornbeam_row* row) {
  if (row) row->clear();
}

int hornbeam_row_set_text(hornbeam_row* row, size_t column, const char* utf8, size_t length) {
  if (!utf8 && length) return with_row(row, [&] { row->refuse(column, "the text is null"); });
  return set_value(row, column, utf8 ? Value::of_text({utf8, length}) : Value{});
}

int hornbeam_row_set_number(hornbeam_row* row, size_t column, double number) {
  return set_value(row, column, Value::of_float(number));
}

int hornbeam_row_set_integer(hornbeam_row* row, size_t column, int64_t integer) {
  TextRoom room;
  return set_value(row, column, Value::of_integer(integer, room));
}

int hornbeam_row_set_boolean(hornbeam_row* row, size_t column, int truth) {
  return set_value(row, column, Value::of_boolean(truth != 0));
}

int hornbeam_row_set_time(hornbeam_row* row, size_t column, int64_t since_1970, int unit) {
  return set_ticks(row, column, Value::kTime, since_1970, unit);
}

int hornbeam_row_set_duration(hornbeam_row* row, size_t column, int64_t length, int unit) {
  return set_ticks(row, column, Value::kDuration, length, unit);
}

int hornbeam_row_set_missing(hornbeam_row* row, size_t column) {
  return set_value(row, column, Value{});
}

int hornbeam_row_predict(const hornbeam_row* row, double* out) {
  return hornbeam_row_score(row, nullptr, HORNBEAM_PREDICTIONS, out);
}

int hornbeam_row_score(const hornbeam_row* row, const double* offsets, int result, double* out) {
  return with_row(row, [&] {
    require(out, "out is null");
    row->model().score_inputs(row->features(), offsets, link_for(row->model(), result), out);
  });
}

int hornbeam_row_encode(const hornbeam_row* row, double* out) {
  return with_row(row, [&] {
    require(out, "out is null");
    row->model().require_encodable();
    std::copy_n(row->features(), row->model().column_count(), out);
  });
}

int hornbeam_row_check(const hornbeam_row* row, hornbeam_finding* findings, size_t capacity,
                       size_t* count) {
  return with_row(row, [&] {
    FindingWriter writer(findings, capacity, count);
    row->features();
    for (size_t column = 0; column < row->model().column_count(); ++column) {
      for (uint8_t problem = 0; row->problems(column) >> problem; ++problem) {
        if (row->problems(column) >> problem & 1) writer.add({column, Problem{problem}, 1, 0});
      }
    }
  });
}

int hornbeam_batch_new(const hornbeam_model* model, hornbeam_batch** batch) {
  if (batch) *batch = nullptr;
  return guarded([&] {
    require(model && batch, "the model or the batch is null");
    *batch = new hornbeam_batch(*model);
  });
}

void hornbeam_batch_free(hornbeam_batch* batch) { delete batch; }

int hornbeam_batch_add(hornbeam_batch* batch, const hornbeam_row* row, const double* offsets,
                       size_t offset_count) {
  return with_row(row, [&] {
    require(batch && (offsets || !offset_count), "the batch or the offsets are null");
    batch->add(*row, offsets, offset_count);
  });
}

const char* hornbeam_batch_warning(const hornbeam_batch* batch) {
  return batch && !batch->warning().empty() ? batch->warning().c_str() : nullptr;
}

int hornbeam_batch_score(const hornbeam_batch* batch, int result, double* out) {
  return with_rows(batch, out, [&] { batch->score(link_for(batch->model(), result), out); });
}

int hornbeam_batch_explain(const hornbeam_batch* batch, double* values, double* expected_margins) {
  return with_rows(batch, values, [&] {
    const std::vector<double>& expected = batch->explain(values);
    if (expected_margins) std::copy(expected.begin(), expected.end(), expected_margins);
  });
}

int hornbeam_batch_classify(const hornbeam_batch* batch, int32_t* classes) {
  return with_rows(batch, classes, [&] { batch->classify(classes); });
}

int hornbeam_predict_arrow(const hornbeam_model* model, const ArrowSchema* schema,
                           const ArrowArray* array, double* out) {
  return hornbeam_score_arrow(model, schema, array, nullptr, HORNBEAM_PREDICTIONS, out);
}

int hornbeam_score_arrow(const hornbeam_model* model, const ArrowSchema* schema,
                         const ArrowArray* array, const double* offsets, int result, double* out) {
  return with_batch(model, schema, array, [&](const RecordBatch& batch) {
    require(out || !batch.rows(), "out is null");
    batch.score(offsets, link_for(*model, result), out);
  });
}

int hornbeam_encode_arrow(const hornbeam_model* model, const ArrowSchema* schema,
                          const ArrowArray* array, double* out) {
  return with_batch(model, schema, array, [&](const RecordBatch& batch) {
    require(out || !batch.rows(), "out is null");
    model->require_encodable();
    if (batch.rows()) batch.encode(out);
  });
}

int hornbeam_check_arrow(const hornbeam_model* model, const ArrowSchema* schema,
                         const ArrowArray* array, hornbeam_finding* findings, size_t capacity,
                         size_t* count) {
  return with_batch(model, schema, array, [&](const RecordBatch& batch) {
    FindingWriter writer(findings, capacity, count);
    for (const Finding& found : batch.check()) writer.add(found);
  });
}

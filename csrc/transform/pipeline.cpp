#include "transform/pipeline.hpp"

#include <algorithm>

namespace hornbeam {
namespace {

constexpr size_t kMostDerivedFeatures = size_t{1} << 18;

// The file keeps each kind's transforms together, and so could not give back any other order.
void require_order_of_kinds(const TransformList& transforms) {
  const std::vector<std::string> kinds = transform_kinds();
  auto kind = kinds.begin();
  for (const auto& transform : transforms) {
    kind = std::find(kind, kinds.end(), transform->kind);
    if (kind == kinds.end()) refuse_model("its transforms are not in the order of their kinds");
  }
}

}  // namespace

FeaturePipeline::FeaturePipeline(TransformList transforms, size_t column_count)
    : transforms_(std::move(transforms)),
      column_count_(column_count),
      input_count_(column_count),
      feature_count_(column_count) {
  require_order_of_kinds(transforms_);
  for (const auto& transform : transforms_) {
    for (const uint32_t column : transform->columns) {
      if (column >= column_count) refuse_model("a transform's column is out of range");
    }
    if (transform->width > kMostDerivedFeatures - (feature_count_ - column_count)) {
      refuse_model("it has over 262,144 derived features");
    }
    if (const auto* text = dynamic_cast<const TextScore*>(transform.get())) {
      require_model(texts_.empty() || texts_.back().column < text->columns[0],
                    "its text transforms are not in the order of their columns");
      texts_.push_back({text, text->columns[0], input_count_});
      input_count_ += text->width;
    } else {
      others_.push_back(static_cast<const ColumnTransform*>(transform.get()));
    }
    feature_count_ += transform->width;
  }
}

std::vector<FeatureSource> FeaturePipeline::feature_sources() const {
  std::vector<FeatureSource> sources;
  for (uint32_t column = 0; column < column_count_; ++column) sources.push_back({{column}});
  for (const Text& text : texts_) {
    sources.insert(sources.end(), text.score->width, FeatureSource{text.score->columns});
  }
  for (const ColumnTransform* each : others_) {
    for (size_t k = 0; k < each->width; ++k) {
      sources.push_back({each->columns, each->has_terms() ? each : nullptr, k});
    }
  }
  return sources;
}

void FeaturePipeline::require_inputs(const Table& table) const {
  if (table.columns.size() == input_count_) return;
  throw std::invalid_argument("the table does not have the model's columns");
}

void FeaturePipeline::complete_row(double* row) const {
  for (const auto step : {&ColumnTransform::start_row, &ColumnTransform::compute_row}) {
    double* next = row + input_count_;
    for (const ColumnTransform* transform : others_) {
      (transform->*step)(row, next);
      next += transform->width;
    }
  }
}

void FeaturePipeline::derive(const Table& table, size_t begin, size_t end, double* out,
                             size_t stride, uint8_t* bytes) const {
  for (const ColumnTransform* transform : others_) {
    const bool as_bytes = bytes && transform->has_bytes();
    for (size_t first = begin; first < end; first += ColumnTransform::kBlockRows) {
      const size_t count = std::min(ColumnTransform::kBlockRows, end - first), done = first - begin;
      as_bytes ? transform->compute_bytes(table, first, count, bytes + done, stride)
               : transform->compute_rows(table, first, count, out + done, stride);
    }
    if (as_bytes) {
      bytes += transform->width * stride;
    } else {
      out += transform->width * stride;
    }
  }
}

CompletedRows::CompletedRows(const FeaturePipeline& pipeline, const Table& table, size_t most_rows)
    : pipeline_(pipeline), source_(table), most_rows_(std::min(most_rows, table.rows)) {
  if (pipeline.column_transforms().empty()) return;
  size_t bytes = 0, doubles = 0;
  for (const ColumnTransform* each : pipeline.column_transforms()) {
    (each->has_bytes() ? bytes : doubles) += each->width;
  }
  values_ = Buffer<double>(doubles * most_rows_);
  bytes_ = Buffer<uint8_t>(bytes * most_rows_);
  Column as_doubles{reinterpret_cast<const char*>(values_.data()), 8, NumberType::kFloat64};
  Column as_bytes{reinterpret_cast<const char*>(bytes_.data()), 1, NumberType::kUint8};
  completed_ = table;
  for (const ColumnTransform* each : pipeline.column_transforms()) {
    Column& next = each->has_bytes() ? as_bytes : as_doubles;
    for (size_t k = 0; k < each->width; ++k) {
      completed_.columns.push_back(next);
      next.data += static_cast<size_t>(next.stride) * most_rows_;
    }
  }
}

const Table& CompletedRows::view(size_t begin, size_t end) {
  if (completed_.columns.empty()) return source_;
  pipeline_.derive(source_, begin, end, values_.data(), most_rows_, bytes_.data());
  for (size_t k = source_.columns.size(); k < completed_.columns.size(); ++k) {
    completed_.columns[k].first_row = begin;
  }
  return completed_;
}

}  // namespace hornbeam

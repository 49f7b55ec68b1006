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
    : transforms_(std::move(transforms)), column_count_(column_count) {
  require_order_of_kinds(transforms_);
  for (const auto& transform : transforms_) {
    for (const uint32_t column : transform->columns) {
      if (column >= column_count) refuse_model("a transform's column is out of range");
    }
    if (transform->width > kMostDerivedFeatures - derived_count_) {
      refuse_model("it has over 262,144 derived features");
    }
    derived_count_ += transform->width;
  }
}

std::vector<std::vector<uint32_t>> FeaturePipeline::feature_sources() const {
  std::vector<std::vector<uint32_t>> sources;
  for (uint32_t column = 0; column < column_count_; ++column) sources.push_back({column});
  for (const auto& each : transforms_) sources.insert(sources.end(), each->width, each->columns);
  return sources;
}

void FeaturePipeline::complete_row(double* row) const {
  double* next = row + column_count_;
  for (const auto& transform : transforms_) {
    transform->compute_row(row, next);
    next += transform->width;
  }
}

void FeaturePipeline::derive(const Table& table, size_t begin, size_t end, double* out,
                             size_t stride) const {
  for (const auto& transform : transforms_) {
    transform->compute_rows(table, begin, end, out, stride);
    out += transform->width * stride;
  }
}

CompletedRows::CompletedRows(const FeaturePipeline& pipeline, const Table& table, size_t most_rows)
    : pipeline_(pipeline), source_(table), most_rows_(std::min(most_rows, table.rows)) {
  if (pipeline.derived_count() == 0) return;
  values_ = Buffer<double>(pipeline.derived_count() * most_rows_);
  completed_ = table;
  for (size_t k = 0; k < pipeline.derived_count(); ++k) {
    const auto* data = reinterpret_cast<const char*>(&values_[k * most_rows_]);
    completed_.columns.push_back({data, sizeof(double), NumberType::kFloat64});
  }
}

const Table& CompletedRows::view(size_t begin, size_t end) {
  if (pipeline_.derived_count() == 0) return source_;
  pipeline_.derive(source_, begin, end, values_.data(), most_rows_);
  for (size_t k = source_.columns.size(); k < completed_.columns.size(); ++k) {
    completed_.columns[k].first_row = begin;
  }
  return completed_;
}

}  // namespace hornbeam

#include "runtime/model_spec.hpp"

#include <algorithm>

#include "runtime/forest_file.hpp"
#include "transform/pipeline.hpp"

namespace hornbeam {
namespace {

std::vector<Label> read_any_labels(ArrayReader& reader, const std::string& prefix) {
  return reader.has(prefix + "_types") ? read_labels(reader, prefix) : std::vector<Label>{};
}

std::optional<Calibration> read_calibration(ArrayReader& reader) {
  if (!reader.has("calibration_scores")) return std::nullopt;
  const double spread = reader.read<double>("calibration_spread", 1)[0];
  return Calibration(reader.read<double>("calibration_scores"), spread);
}

bool is_text(const Label& label) { return label.type == Label::kText; }

Link read_link(ArrayReader& reader) {
  const Link link(std::string(reader.read_text("link_name")),
                  reader.read<double>("link_scale", 1)[0]);
  if (!reader.has("link_slope") && !reader.has("link_shifts")) return link;
  return link.calibrated(reader.read<double>("link_slope", 1)[0],
                         reader.read<double>("link_shifts"));
}

}  // namespace

ModelSpec::ModelSpec(ArrayReader& reader, std::shared_ptr<Schema> given_schema)
    : schema(given_schema ? std::move(given_schema) : std::make_shared<Schema>(reader)),
      needs_offset(reader.has("offset_types")),
      offset_columns(read_any_labels(reader, "offset")),
      transforms(read_transforms(reader)),
      forest(std::make_shared<Forest>(read_forest(reader))),
      link(read_link(reader)),
      classes(read_labels(reader, "class")),
      decision_threshold(reader.read<double>("decision_threshold", 1)[0]),
      calibration(read_calibration(reader)),
      metadata_keys(read_any_labels(reader, "metadata_key")),
      metadata_values(read_any_labels(reader, "metadata_value")) {
  // A newer kind of transform would otherwise show only as too few features.
  reader.require_all_known();
  require_consistent();
}

void ModelSpec::require_consistent() const {
  if (offset_columns.size() > 1) refuse_model("it has more than one offset column");
  const FeaturePipeline pipeline(transforms, schema->size());
  if (pipeline.feature_count() != forest->feature_count) {
    refuse_model("its columns do not match its features");
  }
  for (const auto& text : pipeline.texts()) {
    require_model(!schema->takes_numbers(text.column, true), "a text transform reads numbers");
  }
  const size_t outputs = forest->output_count();
  if (!classes.empty() && classes.size() != outputs &&
      classes.size() != std::max<size_t>(outputs, 2)) {
    refuse_model("its classes do not match its outputs");
  }
  require_model(link.suits(outputs), "its link does not match its outputs");
  require_model(!link.is_calibrated() || link.name() == "sigmoid" || link.name() == "softmax",
                "its link has shifts, but gives no probabilities");
  const bool has_spread = link.name() == "sort" || link.is_normal();
  if (calibration && (!classes.empty() || (outputs > 1 && !has_spread))) {
    refuse_model("it is calibrated, but does not predict one number");
  }
  if (metadata_keys.size() != metadata_values.size() ||
      !std::all_of(metadata_keys.begin(), metadata_keys.end(), is_text) ||
      !std::all_of(metadata_values.begin(), metadata_values.end(), is_text) ||
      Categories(metadata_keys).has_duplicates()) {
    refuse_model("its metadata is malformed");
  }
}

}  // namespace hornbeam

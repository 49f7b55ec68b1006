// What a model's arrays say about scoring. This is their one reader, for Python as for C.
#pragma once

#include "read/schema.hpp"
#include "score/calibration.hpp"
#include "score/forest.hpp"
#include "transform/transform.hpp"

namespace hornbeam {

struct ModelSpec {
  // Throws std::invalid_argument unless the arrays make a sound model. They hold its schema too,
  // unless that is given.
  explicit ModelSpec(ArrayReader& reader, std::shared_ptr<Schema> given_schema = nullptr);

  std::shared_ptr<Schema> schema;
  bool needs_offset;
  std::vector<Label> offset_columns;  // at most one
  TransformList transforms;
  std::shared_ptr<Forest> forest;
  Link link;
  std::vector<Label> classes;
  double decision_threshold;
  std::optional<Calibration> calibration;
  std::vector<Label> metadata_keys, metadata_values;

 private:
  void require_consistent() const;
};

}  // namespace hornbeam

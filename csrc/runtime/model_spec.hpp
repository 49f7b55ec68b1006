// What a model's arrays say about scoring. This is their one reader, for Python as for C.
#pragma once

#include "runtime/labels.hpp"
#include "score/forest.hpp"
#include "score/link.hpp"
#include "transform/transform.hpp"

namespace hornbeam {

struct ModelColumn {
  Label name;
  uint8_t kind;  // a hornbeam_kind
  Categories categories;
};

// Throws std::invalid_argument unless the arrays make a sound forest.
Forest read_forest(ArrayReader& reader);

struct ModelSpec {
  // Throws std::invalid_argument unless the arrays make a sound model.
  explicit ModelSpec(ArrayReader& reader);

  std::vector<ModelColumn> columns;
  uint8_t schema_flags;
  bool needs_offset;
  std::vector<Label> offset_columns;  // at most one
  TransformList transforms;
  std::shared_ptr<Forest> forest;
  Link link;
  std::vector<Label> classes;
  double decision_threshold;
};

}  // namespace hornbeam

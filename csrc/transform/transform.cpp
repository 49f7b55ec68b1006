#include "transform/transform.hpp"

#include "transform/arithmetic.hpp"
#include "transform/calendar.hpp"
#include "transform/combination.hpp"
#include "transform/linear.hpp"
#include "transform/lookup.hpp"
#include "transform/piecewise.hpp"
#include "transform/text.hpp"

namespace hornbeam {
namespace {

template <class Operator>
std::shared_ptr<Transform> make(TransformReader& reader) {
  return std::make_shared<Operator>(reader);
}

struct TransformKind {
  const char* name;
  std::shared_ptr<Transform> (*read)(TransformReader&);
};

// Saved models depend on this order, so a new kind goes last. Text is first, since its scores are
// read with the columns.
constexpr TransformKind kKinds[] = {
    {"text", make<TextScore>},        {"lookup", make<Lookup>}, {"calendar", make<Calendar>},
    {"arithmetic", make<Arithmetic>}, {"linear", make<Linear>}, {"combination", make<Combination>},
    {"piecewise", make<Piecewise>}};

}  // namespace

const char* TransformReader::take_bytes(const std::string& name, ItemType type, size_t item_bytes,
                                        uint64_t count) {
  const std::string_view whole = arrays_.view(kind_ + "_" + name, type).bytes;
  std::string_view& rest = remaining_.try_emplace(name, whole).first->second;
  if (count > rest.size() / item_bytes) refuse();
  const std::string_view bytes = rest.substr(0, static_cast<size_t>(count) * item_bytes);
  rest.remove_prefix(bytes.size());
  taken_.push_back({name, type, {bytes.begin(), bytes.end()}});
  return taken_.back().bytes.data();
}

bool TransformReader::has_next() const {
  const auto shape = remaining_.find("shape");
  return shape == remaining_.end() ? arrays_.has(kind_ + "_shape") : !shape->second.empty();
}

void TransformReader::require_all_taken() const {
  for (const auto& [name, rest] : remaining_) {
    if (!rest.empty()) refuse();
  }
}

std::vector<std::string> transform_kinds() {
  std::vector<std::string> names;
  for (const TransformKind& kind : kKinds) names.emplace_back(kind.name);
  return names;
}

TransformList read_transforms(ArrayReader& arrays) {
  TransformList transforms;
  for (const TransformKind& kind : kKinds) {
    TransformReader reader(arrays, kind.name);
    while (reader.has_next()) {
      const std::shared_ptr<Transform> transform = kind.read(reader);
      if (transform->columns.empty() || transform->width == 0) reader.refuse();
      transform->kind = kind.name;
      transform->arrays = reader.release();
      transforms.push_back(transform);
    }
    reader.require_all_taken();
  }
  return transforms;
}

}  // namespace hornbeam

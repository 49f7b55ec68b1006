#include "support/named_arrays.hpp"

namespace hornbeam {

ArrayReader::ArrayReader(const std::vector<NamedArray>& arrays) {
  for (const NamedArray& array : arrays) arrays_.emplace(array.name, array);
}

const NamedArray& ArrayReader::view(const std::string& name, ItemType type, size_t size) {
  const auto found = arrays_.find(name);
  if (found == arrays_.end() || found->second.type != type ||
      (size != kAnySize && size != found->second.count)) {
    refuse_model("the array '" + name + "' is absent or malformed");
  }
  used_.insert(name);
  return found->second;
}

void ArrayReader::require_all_known() const {
  for (const auto& [name, array] : arrays_) {
    if (array.is_optional || used_.count(name)) continue;
    throw std::invalid_argument("the model needs '" + name +
                                "', which this release lacks; upgrade hornbeam");
  }
}

}  // namespace hornbeam

#include "score/row_keys.hpp"

#include <cstring>

namespace hornbeam {

RowKeys::RowKeys(const SplitTests& tests, const SetTables& sets) : tests_(tests), sets_(sets) {
  for (const SplitTests::Input& input : tests.inputs) {
    const size_t keys = input.flags & kCategorical ? divide_up(input.test_count, 8)
                                                   : 2 * divide_up(input.test_count, kRun);
    starts_.push_back(starts_.back() + static_cast<uint32_t>(keys));
  }
}

inline void RowKeys::write_number(size_t input, double seen, uint32_t bucket, uint8_t* keys) const {
  const uint8_t if_missing = seen != seen ? kRun : 0;
  uint8_t* const end = keys + starts_[input + 1];
  keys += starts_[input];
  if (end - keys > 2) {
    const uint32_t passed = std::min(bucket / kRun, static_cast<uint32_t>(end - keys) / 2 - 1);
    std::memset(keys, kRun, 2 * passed);
    for (uint8_t* later = keys + 2 * passed + 2; later < end; later += 2)
      later[0] = 0, later[1] = if_missing;
    keys += 2 * passed, bucket -= passed * kRun;
  }
  keys[0] = static_cast<uint8_t>(bucket), keys[1] = keys[0] | if_missing;
}

inline void RowKeys::write_category(size_t input, double seen, uint8_t* keys) const {
  const auto& [facts, groups] = sets_.categories()[input - tests_.thresholds.size()];
  const uint32_t entry = SetTables::entry_of(seen, facts.flags);
  keys += starts_[input];
  for (const SetTables::Group& group : groups) {
    uint64_t answers = sets_.answers(group, entry);
    if (group.test_count == SetTables::kSetsPerGroup) {
      std::memcpy(keys, &answers, sizeof answers);
      keys += sizeof answers;
      continue;
    }
    for (uint32_t done = 0; done < group.test_count; done += 8, answers >>= 8) {
      *keys++ = static_cast<uint8_t>(answers);
    }
  }
}

void RowKeys::write(const double* row, uint8_t* keys) const {
  const size_t numbers = tests_.thresholds.size(), inputs = tests_.inputs.size();
  for (size_t input = 0; input < inputs; ++input) {
    const SplitTests::Input& facts = tests_.inputs[input];
    const double seen = seen_value(row[facts.feature], facts.flags, tests_.missing_value);
    input < numbers ? write_number(input, seen, tests_.thresholds[input].bucket_of(seen), keys)
                    : write_category(input, seen, keys);
  }
}

void RowKeys::write(const Table& table, size_t first, size_t rows, uint8_t* keys) const {
  const size_t numbers = tests_.thresholds.size(), stride = count();
  double seen[kMaxBatchRows];
  uint32_t buckets[kMaxBatchRows];
  for (size_t input = 0; input < tests_.inputs.size(); ++input) {
    tests_.read(table, input, first, rows, seen);
    if (input < numbers) tests_.thresholds[input].bucketize(seen, rows, buckets);
    for (size_t row = 0; row < rows; ++row) {
      input < numbers ? write_number(input, seen[row], buckets[row], keys + row * stride)
                      : write_category(input, seen[row], keys + row * stride);
    }
  }
}

}  // namespace hornbeam

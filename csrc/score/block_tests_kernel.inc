// Answers every test of a plan for one part of a block of rows.

// The vectors of one part, among those of the others.
struct Answers {
  Bits* first;
  size_t parts;

  Bits& operator[](size_t test) const { return first[test * parts]; }
  Answers from(size_t test) const { return {first + test * parts, parts}; }
};

// Makes eight planes of one bit a row, from the byte of each bucket that starts at bit `shift`.
[[gnu::always_inline]] inline void slice_buckets(const uint32_t* buckets, int shift, Bits* planes) {
  auto* bytes = reinterpret_cast<uint8_t*>(planes);
  for (size_t row = 0; row < kPartRows; ++row) {
    bytes[row] = static_cast<uint8_t>(buckets[row] >> shift);
  }
  transpose<8>(planes);
}

// Fills at_least[c * stride], for each c below `count`, with the rows whose number in `planes` is
// at least c. Each plane doubles the table.
[[gnu::always_inline]] inline void compare_planes(const Bits* planes, size_t count, size_t stride,
                                                  Bits* at_least) {
  at_least[0] = ~Bits{};
  for (size_t known = 1; known < count; known *= 2) {
    const Bits plane = *planes++;
    for (size_t c = 0; c < known; ++c) {
      if (known + c < count) at_least[(known + c) * stride] = at_least[c * stride] & plane;
      at_least[c * stride] |= plane;
    }
  }
}

// Answers a numeric input's tests. A bucket's high bits place it among the runs of tests, and its
// low four bits within a run.
void answer_bucket_tests(const uint32_t* buckets, size_t last_bucket, Answers tests) {
  constexpr size_t kRun = BlockPlan::kTestsPerRun;
  Bits planes[32], within_run[kRun];
  for (int shift = 0; shift < bit_width(last_bucket); shift += 8) {
    slice_buckets(buckets, shift, planes + shift);
  }
  const size_t runs = last_bucket / kRun + 1;
  compare_planes(planes, kRun, 1, within_run);
  compare_planes(planes + 4, runs, kRun * tests.parts, tests.first);
  for (size_t run = 0; run < runs; ++run, tests = tests.from(kRun)) {
    const Bits reached = tests[0], passed = run + 1 < runs ? tests[kRun] : Bits{};
#pragma GCC unroll 16
    for (size_t c = 1; c < kRun; ++c) tests[c] = passed | (reached & within_run[c]);
  }
}

Bits missing_rows(const double* values) {
  Bits planes[8], missing{};
  auto* bytes = reinterpret_cast<uint8_t*>(planes);
  for (size_t row = 0; row < kPartRows; ++row) bytes[row] = values[row] != values[row];
  for (int bit = 0; bit < 8; ++bit) missing |= planes[bit] << bit;
  return missing;
}

[[gnu::always_inline]] inline void fetch_answers(const SetTables& sets,
                                                 const SetTables::Group& group,
                                                 const uint32_t* __restrict entries,
                                                 char* __restrict words) {
  if (group.goes_right.empty()) {
    for (size_t word = 0; word < kPartRows; ++word) {
      store(words + 8 * word, sets.answers(group, entries[word]));
    }
    return;
  }
  const uint64_t* goes_right = group.goes_right.data();
  const auto beyond = static_cast<uint32_t>(group.goes_right.size() - 1);
  for (size_t word = 0; word < kPartRows; ++word) {
    store(words + 8 * word, goes_right[std::min(entries[word], beyond)]);
  }
}

// Answers a categorical input's tests. Each row fetches its answers to 64 sets as one word; a
// transposition makes them 64 tests.
void answer_set_tests(const SetTables& sets, const SetTables::Category& feature,
                      const double* values, Answers tests) {
  uint32_t entries[kPartRows];
  for (size_t word = 0; word < kPartRows; ++word) {
    const size_t bit = word % kLanes * 64 + word / kLanes;
    const double value = values[bit % 8 * kVectorBytes + bit / 8];
    entries[word] = SetTables::entry_of(value, feature.input.flags);
  }
  for (const SetTables::Group& group : feature.groups) {
    Bits answers[SetTables::kSetsPerGroup];
    fetch_answers(sets, group, entries, reinterpret_cast<char*>(answers));
    transpose<SetTables::kSetsPerGroup>(answers);
    for (size_t set = 0; set < SetTables::kSetsPerGroup; ++set) tests[set] = answers[set];
    tests = tests.from(SetTables::kSetsPerGroup);
  }
}

// Answers all the tests. Returns whether any number was missing.
bool answer_tests(const BlockPlan& plan, const Table& table, size_t first, size_t rows,
                  Answers tests) {
  alignas(64) double values[kPartRows] = {};
  alignas(64) uint32_t buckets[kPartRows] = {};
  bool any_missing = false;
  tests[BlockPlan::kNoRows] = Bits{};
  const SplitTests& source = plan.forest.tests;
  const size_t numbers = source.thresholds.size();
  for (size_t input = 0; input < source.inputs.size(); ++input) {
    const Answers own = tests.from(plan.input_starts[input]);
    bool has_missing = false;
    if (const uint8_t* stored = source.stored_buckets(table, input, first)) {
      const auto last = static_cast<uint32_t>(source.thresholds[input].size());
      for (size_t row = 0; row < rows; ++row) buckets[row] = std::min<uint32_t>(stored[row], last);
    } else {
      source.read(table, input, first, rows, values);
      if (input >= numbers) {
        answer_set_tests(plan.sets, plan.sets.categories()[input - numbers], values, own);
        continue;
      }
      has_missing = source.thresholds[input].bucketize(values, rows, buckets);
    }
    answer_bucket_tests(buckets, source.thresholds[input].size(), own);
    tests[BlockPlan::missing_test(input)] = has_missing ? missing_rows(values) : Bits{};
    any_missing |= has_missing;
  }
  return any_missing;
}

// The loop that widens a range to hold more values.

void widen_range(const double* values, size_t count, Range& range) {
  Doubles lowest = Doubles{} + range.lowest, highest = Doubles{} + range.highest;
  Bits missing{};
  for (size_t done = 0; done < count; done += kLanes) {
    Doubles next = Doubles{} + values[done];
    if (done + kLanes <= count) {
      next = load<Doubles>(values + done);
    } else {
      for (size_t lane = 0; done + lane < count; ++lane) next[lane] = values[done + lane];
    }
    lowest = next < lowest ? next : lowest;
    highest = next > highest ? next : highest;
    missing |= (Bits)(next != next);
  }
  for (size_t lane = 0; lane < kLanes; ++lane) {
    range.lowest = std::min(range.lowest, double{lowest[lane]});
    range.highest = std::max(range.highest, double{highest[lane]});
    range.has_missing |= missing[lane] != 0;
  }
}

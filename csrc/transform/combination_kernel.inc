// Gives the loops of `extend` this instruction set's vectors.
void extend_keys(const Combination::Item& item, const double* values, size_t count,
                 uint64_t* keys) {
  item.extend(values, count, keys);
}

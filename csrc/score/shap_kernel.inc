// Linear TreeSHAP for a block of rows; docs/explaining.md derives it.
//
// On a path, a player has the factor w(1 - t) + st. Here w is its share, and s is 1 for a row that
// takes all its steps and otherwise 0. Going down multiplies the factors together, at each point t
// of the quadrature; coming up adds the leaves' products, and credits each fork's player.

[[gnu::always_inline]] inline Doubles choose(Bits mask, Doubles set, Doubles clear) {
  return (Doubles)((((Bits)set ^ (Bits)clear) & mask) ^ (Bits)clear);
}

#include "score/shap_pairs_kernel.inc"

template <bool WithPairs>
class ShapWalk {
 public:
  ShapWalk(const ShapPlan::TreePlan& tree, const double* values, ShapMemory& memory, size_t rows)
      : tree_(tree),
        rule_(*tree.rule),
        values_(values),
        memory_(memory),
        vectors_(divide_up(rows, kLanes)) {}

  void run() {
    for (size_t v = 0; v < vectors_; ++v) {
      for (size_t point = 0; point < rule_.count; ++point) products(0, point)[v] = Doubles{} + 1;
      taken(0)[v] = ~Bits{};
    }
    const uint32_t* rising = tree_.rising.data();
    size_t level = 0;
    for (size_t fork = 1; fork < tree_.forks.size(); ++fork, ++level) {
      for (; level >= tree_.forks[fork].level; --level) come_up(*rising++);
      go_down(fork);
    }
    for (; level > 0; --level) come_up(*rising++);
  }

 private:
  // Only the edges of the forks on the path have memory.
  size_t place_of(size_t edge) const { return 2 * size_t{tree_.forks[edge / 2].level} + edge % 2; }

  // An edge's product, and later the sum over the leaves below it.
  Doubles* products(size_t edge, size_t point) {
    return reinterpret_cast<Doubles*>(
        &memory_.products[(place_of(edge) * rule_.count + point) * memory_.rows]);
  }
  // A mask of the rows that take an edge, and all the earlier steps of its player.
  Bits* taken(size_t edge) {
    return reinterpret_cast<Bits*>(&memory_.taken[place_of(edge) * memory_.rows]);
  }

  double player_share(size_t edge) const { return tree_.forks[edge / 2].player_shares[edge % 2]; }
  double inverse_factor(size_t edge, double t) const {
    return 1 / (player_share(edge) * (1 - t) + t);
  }
  double rate(size_t edge, double t) const {
    return (1 - player_share(edge)) * inverse_factor(edge, t);
  }

  void answer(const ShapPlan::Fork& fork, size_t left_edge) {
    const auto [key, mask, rank] = fork.comparison;
    const uint8_t* __restrict keys = &memory_.keys_by_key[key * memory_.rows];
    const uint64_t* __restrict before = reinterpret_cast<uint64_t*>(taken(fork.earlier_edge));
    uint64_t* __restrict left = reinterpret_cast<uint64_t*>(taken(left_edge));
    uint64_t* __restrict right = reinterpret_cast<uint64_t*>(taken(left_edge + 1));
    for (size_t row = 0, end = vectors_ * kLanes; row < end; ++row) {
      right[row] = before[row] & (0 - uint64_t{(keys[row] & mask) > rank});
      left[row] = before[row] ^ right[row];
    }
  }

  // Replaces the player's earlier factor by its new one, on both sides.
  void go_down(size_t index) {
    const ShapPlan::Fork& fork = tree_.forks[index];
    answer(fork, 2 * index);
    const Bits* before = taken(fork.earlier_edge);
    const size_t vectors = vectors_;
    for (size_t point = 0; point < rule_.count; ++point) {
      const double t = rule_.positions[point], undo = inverse_factor(fork.earlier_edge, t);
      const Doubles* above = products(fork.parent_edge, point);
      for (size_t side = 0; side < 2; ++side) {
        const double absent = fork.player_shares[side] * (1 - t);
        const Doubles stays = Doubles{} + (absent + t) * undo, strays = Doubles{} + absent * undo;
        const Doubles strayed = Doubles{} + fork.shares[side];
        const Bits* now = taken(2 * index + side);
        Doubles* product = products(2 * index + side, point);
        if constexpr (WithPairs) {
          memory_.rates[place_of(2 * index + side) * rule_.count + point] =
              rate(2 * index + side, t);
        }
        for (size_t v = 0; v < vectors; ++v) {
          product[v] = above[v] * choose(now[v], stays, choose(before[v], strays, strayed));
        }
      }
    }
  }

  // Credits a fork's player, and passes the sums up. A player is owed the integral of the sum times
  // the rate (s - w) / factor at its last step on each path. So each step adds its own, and takes
  // back what the earlier step adds for these leaves.
  void come_up(size_t index) {
    const ShapPlan::Fork& fork = tree_.forks[index];
    const size_t left = 2 * index, right = left + 1, vectors = vectors_;
    const Bits *before = taken(fork.earlier_edge), *went_left = taken(left);
    const double left_value = values_[left], right_value = values_[right];
    for (size_t point = 0; point < rule_.count; ++point) {
      const double t = rule_.positions[point], weight = rule_.weights[point];
      const double taken_back = rate(fork.earlier_edge, t);
      const Doubles stays_left = Doubles{} + weight * (rate(left, t) - taken_back);
      const Doubles stays_right = Doubles{} + weight * (rate(right, t) - taken_back);
      const Doubles strays = Doubles{} + weight * (rule_.stray_rates[point] - taken_back);
      const Doubles *left_sums = products(left, point), *right_sums = products(right, point);
      Doubles* above = products(fork.parent_edge, point);
      auto* credit = reinterpret_cast<Doubles*>(memory_.credits_of(fork.player, point));
      for (size_t v = 0; v < vectors; ++v) {
        const Doubles on_left = left_sums[v] * left_value, on_right = right_sums[v] * right_value;
        const Doubles owed = on_left * choose(went_left[v], stays_left, strays) +
                             on_right * choose(went_left[v], strays, stays_right);
        credit[v] += (Doubles)((Bits)owed & before[v]);
        if constexpr (WithPairs) {
          store(&memory_.owed[point * memory_.rows + v * kLanes], (Bits)owed & before[v]);
        }
        above[v] = on_left + on_right;
      }
    }
    if constexpr (WithPairs) credit_pairs(tree_, index, memory_, vectors);
  }

  const ShapPlan::TreePlan& tree_;
  const ShapPlan::Rule& rule_;
  const double* values_;
  ShapMemory& memory_;
  const size_t vectors_;
};

void credit_block(const ShapPlan::TreePlan& tree, const double* values, ShapMemory& memory,
                  size_t rows) {
  memory.has_pairs ? ShapWalk<true>(tree, values, memory, rows).run()
                   : ShapWalk<false>(tree, values, memory, rows).run();
}

#include "score/shap_row_kernel.inc"

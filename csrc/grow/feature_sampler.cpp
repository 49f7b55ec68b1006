#include "grow/feature_sampler.hpp"

#include <algorithm>
#include <cmath>

namespace hornbeam {
namespace {

// Keys of random streams, beyond any node's number.
enum Stream : uint64_t { kThresholds = uint64_t{1} << 63, kNoise };

}  // namespace

FeatureSampler::FeatureSampler(const GrowthSettings& settings, const Binning& binning,
                               RandomKey key)
    : settings_(settings),
      binning_(binning),
      key_(key),
      threshold_key_(key.branch(kThresholds)),
      noise_key_(key.branch(kNoise)) {}

// Keeps exactly the share of the usable features, and at least one, by selection sampling.
void FeatureSampler::sample_features(size_t node_or_level, std::vector<uint8_t>& usable) const {
  if (settings_.colsample >= 1) return;
  const RandomKey key = key_.branch(node_or_level);
  auto left = static_cast<size_t>(std::count(usable.begin(), usable.end(), 1));
  auto wanted = static_cast<size_t>(
      std::max(1.0, std::round(settings_.colsample * static_cast<double>(left))));
  for (size_t feature = 0; feature < usable.size(); ++feature) {
    if (!usable[feature]) continue;
    usable[feature] = ((key.draw(feature) >> 32) * left-- >> 32) < wanted;
    wanted -= usable[feature];
  }
}

AllowedThresholds FeatureSampler::thresholds(size_t node_or_level, uint32_t feature) const {
  if (settings_.threshold_stride < 2) return {};
  const size_t most = std::min(binning_[feature].edges.size(), settings_.threshold_stride);
  if (most < 2) return {};
  const int bits = bit_width(most) - 1;
  return {int64_t{1} << bits,
          static_cast<int64_t>(draw(threshold_key_, node_or_level, feature) >> (64 - bits))};
}

double FeatureSampler::noise_factor(size_t node_or_level, uint32_t feature) const {
  if (settings_.split_noise == 0) return 1;
  const double uniform =
      static_cast<double>(draw(noise_key_, node_or_level, feature) >> 11) * 0x1p-53;
  return 1 - settings_.split_noise * uniform;
}

}  // namespace hornbeam

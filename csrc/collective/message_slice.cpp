#include "collective/message_slice.hpp"

#include <utility>

namespace hornbeam {
namespace {
constexpr size_t kWordsPerBin = 3;
}  // namespace

MessageSlice::MessageSlice(const Binning& binning, const Histogram* parent,
                           std::shared_ptr<Message> message)
    : message_(std::move(message)), starts_{message_->size()} {
  for (size_t feature = 0; feature < binning.size(); ++feature) {
    const size_t bins = parent ? parent->feature(feature).size : binning[feature].bin_count;
    starts_.push_back(starts_.back() + kWordsPerBin * bins);
  }
  message_->resize(starts_.back());
}

template <class Visitor>
void MessageSlice::for_each_bin(uint32_t feature, const Histogram* parent,
                                const Visitor& visit) const {
  const HistogramBin* parent_bins = parent ? parent->feature(feature).bins : nullptr;
  int64_t* words = message_->data() + starts_[feature];
  const size_t bins = (starts_[feature + 1] - starts_[feature]) / kWordsPerBin;
  for (size_t index = 0; index < bins; ++index) {
    const size_t bin = parent_bins ? static_cast<size_t>(parent_bins[index].bin) : index;
    visit(bin, words[index], words[bins + index], words[2 * bins + index]);
  }
}

void MessageSlice::write(uint32_t feature, const Histogram* parent, HistogramBin* dense) {
  for_each_bin(feature, parent,
               [&](size_t bin, int64_t& gradient, int64_t& hessian, int64_t& count) {
                 const GradientSums sums = std::exchange(dense[bin], {}).sums;
                 gradient = sums.gradient;
                 hessian = sums.hessian;
                 count = sums.count;
               });
}

void MessageSlice::read(uint32_t feature, const Histogram* parent, HistogramBin* dense) const {
  for_each_bin(feature, parent, [&](size_t bin, int64_t gradient, int64_t hessian, int64_t count) {
    dense[bin].sums = {gradient, hessian, count};
  });
}

}  // namespace hornbeam

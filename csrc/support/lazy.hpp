// A value built on first use.
#pragma once

#include <atomic>
#include <memory>

namespace hornbeam {

// Builds its value on the first get(). It takes no lock, so a fork cannot leave it stuck; threads
// that race each build one, and one stays.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() { delete value_.load(); }

  template <class... Arguments>
  const T& get(const Arguments&... arguments) const {
    const T* existing = value_.load(std::memory_order_acquire);
    if (existing) return *existing;
    auto built = std::make_unique<const T>(arguments...);
    return value_.compare_exchange_strong(existing, built.get()) ? *built.release() : *existing;
  }

 private:
  mutable std::atomic<const T*> value_{nullptr};
};

}  // namespace hornbeam

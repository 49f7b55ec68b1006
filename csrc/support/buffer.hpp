// Uninitialised memory aligned to a cache line, on huge pages where that pays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace hornbeam {

template <class T>
class Buffer {
 public:
  Buffer() = default;

  // The size has 64 bits on any target, so that a product too large for memory is refused.
  explicit Buffer(uint64_t size) : size_(static_cast<size_t>(size)) {
    if (size > PTRDIFF_MAX / sizeof(T)) throw std::bad_alloc();
    const size_t bytes = size_ * sizeof(T);
    const size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
    void* memory = ::operator new(bytes, std::align_val_t{alignment});
    data_ = {static_cast<T*>(memory), Release{alignment}};
#ifdef __linux__
    // The rows of a small leaf lie far apart; huge pages keep their addresses in the TLB.
    if (alignment == kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  }

  static Buffer zeroed(size_t size) {
    Buffer buffer(size);
    std::memset(static_cast<void*>(buffer.data()), 0, size * sizeof(T));
    return buffer;
  }

  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  size_t size() const { return data_ ? size_ : 0; }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }

 private:
  static constexpr size_t kCacheLine = 64, kHugePage = size_t{2} << 20;

  struct Release {
    size_t alignment;
    void operator()(T* memory) const { ::operator delete(memory, std::align_val_t{alignment}); }
  };

  std::unique_ptr<T, Release> data_{nullptr, Release{kCacheLine}};
  size_t size_ = 0;
};

}  // namespace hornbeam

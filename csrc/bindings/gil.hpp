// Releasing and retaking the GIL. The bindings use these, and never pybind11's own guards, which
// make a new thread state once the interpreter has ended.
#pragma once

#include <Python.h>

#include "support/thread_pool.hpp"

namespace hornbeam {

// While one lives, other Python threads run, and Ctrl-C stops parallel loops.
class LongWork {
 public:
  LongWork();
  ~LongWork();

 private:
  InterruptScope interrupts_;
  // The source of an Arrow stream may take the GIL by itself, and call the core again.
  PyThreadState* outer_state_;
};

template <class Work>
auto long_work(const Work& work) {
  const LongWork scope;
  return work();
}

// While one lives, the thread that called the core holds the GIL. A pool's thread may not make one.
class PythonCallback {
 public:
  PythonCallback();
  ~PythonCallback();
  PythonCallback(const PythonCallback&) = delete;
  PythonCallback& operator=(const PythonCallback&) = delete;

 private:
  const bool was_released_;
};

// Has Python tell which thread handles signals. Call it once, on import.
void find_main_thread();

}  // namespace hornbeam

#include "bindings/gil.hpp"

#include <pybind11/pybind11.h>

#include <atomic>
#include <stdexcept>
#include <thread>
#include <utility>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace hornbeam {
namespace {

// This thread's state, while it works without the GIL.
thread_local PyThreadState* released_state = nullptr;

// Empty until Python has said which it is.
std::atomic<std::thread::id> main_thread{};

void release_gil() { released_state = PyEval_SaveThread(); }
void retake_gil() { PyEval_RestoreThread(std::exchange(released_state, nullptr)); }

void note_main_thread() { main_thread = std::this_thread::get_id(); }

// Only the main thread handles signals. Any other could be ended here, as the interpreter exits,
// while the pool still reads its stack.
void check_signals() {
  const std::thread::id known = main_thread;
  if (known != std::thread::id() && known != std::this_thread::get_id()) return;
  const PythonCallback callback;
  if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
}

}  // namespace

LongWork::LongWork() : interrupts_(check_signals), outer_state_(released_state) { release_gil(); }

LongWork::~LongWork() { retake_gil(), released_state = outer_state_; }

PythonCallback::PythonCallback() : was_released_(released_state != nullptr) {
  if (was_released_) retake_gil();
  if (!PyGILState_Check()) throw std::logic_error("a thread of the pool cannot call Python");
}

PythonCallback::~PythonCallback() {
  if (was_released_) release_gil();
}

// Python runs pending calls on the main thread, whichever thread imports the module.
void find_main_thread() {
  Py_AddPendingCall([](void*) { return note_main_thread(), 0; }, nullptr);
#ifndef _WIN32
  pthread_atfork(nullptr, nullptr, note_main_thread);
#endif
}

}  // namespace hornbeam

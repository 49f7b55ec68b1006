// Puts a daemon thread to sleep for good if Python ends it inside this module.
//
// Before 3.14, an exiting interpreter calls pthread_exit in any other thread that asks for the GIL.
// That may be in LongWork, in a callback, in NumPy or in pybind11. The GNU C library then unwinds
// the stack, which aborts at a noexcept function, and runs destructors that free Python's objects
// without the GIL. The unwinder asks C++'s personality routine before it touches a frame, so the
// linker sends those calls here, with --wrap. Later Pythons put such a thread to sleep themselves.
#ifdef __linux__

#include <unistd.h>
#include <unwind.h>

namespace {

void sleep_if(bool is_thread_exit) {
  while (is_thread_exit) pause();
}

}  // namespace

extern "C" {

#ifdef __arm__  // 32-bit ARM has an unwinder of its own

_Unwind_Reason_Code __real___gxx_personality_v0(_Unwind_State, _Unwind_Control_Block*,
                                                _Unwind_Context*);

[[gnu::used]] _Unwind_Reason_Code __wrap___gxx_personality_v0(_Unwind_State state,
                                                              _Unwind_Control_Block* exception,
                                                              _Unwind_Context* frame) {
  sleep_if(state & _US_FORCE_UNWIND);
  return __real___gxx_personality_v0(state, exception, frame);
}

#else

_Unwind_Reason_Code __real___gxx_personality_v0(int, _Unwind_Action, _Unwind_Exception_Class,
                                                _Unwind_Exception*, _Unwind_Context*);

[[gnu::used]] _Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action actions,
                                                              _Unwind_Exception_Class kind,
                                                              _Unwind_Exception* exception,
                                                              _Unwind_Context* frame) {
  sleep_if(actions & _UA_FORCE_UNWIND);
  return __real___gxx_personality_v0(version, actions, kind, exception, frame);
}

#endif
}

#endif

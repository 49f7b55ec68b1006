// What the functions of hornbeam.h share. No exception gets past them.
#pragma once

#define HORNBEAM_BUILDING
#include <system_error>

#include "runtime/hornbeam.h"
#include "runtime/model.hpp"

struct hornbeam_model : hornbeam::Model {
  using Model::Model;
};

namespace hornbeam {

// Records the cause for hornbeam_last_error, and returns the status.
int fail(int status, const char* cause);

// Runs some work, and returns its status. `invalid` is what std::invalid_argument means for it.
template <class Work>
int guarded(const Work& work, int invalid = HORNBEAM_BAD_ARGUMENT) {
  try {
    work();
    return HORNBEAM_OK;
  } catch (const std::invalid_argument& error) {
    return fail(invalid, error.what());
  } catch (const std::system_error& error) {
    return fail(HORNBEAM_UNREADABLE_FILE, error.what());
  } catch (const std::bad_alloc&) {
    return fail(HORNBEAM_OUT_OF_MEMORY, "out of memory");
  } catch (const std::length_error& error) {  // more than a 32-bit target can address
    return fail(HORNBEAM_OUT_OF_MEMORY, error.what());
  } catch (const std::exception& error) {
    return fail(HORNBEAM_INTERNAL_ERROR, error.what());
  }
}

inline void require(bool holds, const char* cause) {
  if (!holds) throw std::invalid_argument(cause);
}

// Returns the link that gives a hornbeam_result.
inline const Link& link_for(const Model& model, int result) {
  require(result == HORNBEAM_PREDICTIONS || result == HORNBEAM_MARGINS,
          "result must be HORNBEAM_PREDICTIONS or HORNBEAM_MARGINS");
  return result == HORNBEAM_MARGINS ? model.identity : model.link;
}

}  // namespace hornbeam

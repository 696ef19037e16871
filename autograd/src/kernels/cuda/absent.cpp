// What a build without CUDA has in place of this folder.
#include "base/error.hpp"
#include "kernels/accelerator.hpp"

namespace gradus::detail::kernels {

Accelerator& accelerator() {
  fail("cannot use cuda: this build of Gradus has no GPU code; configure it with -DGRADUS_CUDA=ON");
}

}  // namespace gradus::detail::kernels

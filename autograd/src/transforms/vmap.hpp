// vmap, on lists of tensors.
#pragma once

#include <gradus/tree.hpp>

namespace gradus::detail {

// `f` on each row of `batches`, whose first axes have one size. An undefined result stays so.
TensorList map_rows(const ListFunction& f, const TensorList& batches);

}  // namespace gradus::detail

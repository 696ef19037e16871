// The last step of every loss.
#pragma once

#include <gradus/extend.hpp>
#include <gradus/nn/losses.hpp>
#include <gradus/reduce.hpp>

namespace gradus::detail {

inline Tensor reduce_losses(const Tensor& losses, nn::Reduction reduction) {
  if (reduction == nn::Reduction::batchmean) extend::fail("only kl_div takes Reduction::batchmean");
  if (reduction == nn::Reduction::none) return losses;
  return reduction == nn::Reduction::sum ? sum(losses) : mean(losses);
}

}  // namespace gradus::detail

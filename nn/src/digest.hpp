// A short mark of some data, by which a checkpoint knows its own run.
#pragma once

#include <cstdint>
#include <gradus/bytes.hpp>
#include <gradus/nn/data.hpp>
#include <span>

namespace gradus::detail {

// FNV-1a, which unlike std::hash is the same in every build. It goes on from `digest`.
inline std::uint64_t digest_of(std::span<const std::byte> bytes,
                               std::uint64_t digest = 0xCBF29CE484222325U) {
  for (const std::byte byte : bytes)
    digest = (digest ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001B3U;
  return digest;
}

inline std::uint64_t digest_of(const nn::Batch& rows) {
  std::uint64_t digest = digest_of(std::span<const std::byte>());
  for (const Tensor& t : {rows.input, rows.target}) {
    if (!t.defined()) continue;
    extend::with_bytes(
        t, [&](std::span<const std::byte> bytes) { digest = digest_of(bytes, digest); });
  }
  return digest;
}

}  // namespace gradus::detail

// Shared, aligned memory for elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "base/counter.hpp"
#include "base/pool.hpp"

namespace gradus::detail {

// A counted handle to uninitialised bytes that start on a cache line. One more cache line follows
// them, so that a kernel may read or write a whole vector at their end.
class Storage {
 public:
  Storage() = default;
  explicit Storage(std::int64_t bytes) {
    const auto size =
        pool::class_of(sizeof(Header) + 2 * alignment + static_cast<std::size_t>(bytes));
    header_ = new (pool::allocate(size)) Header{Counter(1), bytes, size, Kind::own};
  }

  // Holds no elements, but keeps the owner of some of the user's memory alive.
  explicit Storage(std::shared_ptr<const void> owner) : Storage(std::move(owner), 0) {
    header_->kind = Kind::borrowed;
  }

  // The same for `bytes` of a device's memory, which is the engine's own.
  Storage(std::shared_ptr<const void> owner, std::int64_t bytes) : Storage(sizeof owner) {
    new (data()) Owner(std::move(owner));
    header_->bytes = bytes;
    header_->kind = Kind::on_device;
  }

  Storage(const Storage& other) : header_(other.header_) {
    if (header_ != nullptr) header_->owners.add(1);
  }
  Storage(Storage&& other) noexcept : header_(std::exchange(other.header_, nullptr)) {}
  Storage& operator=(Storage other) noexcept {
    std::swap(header_, other.header_);
    return *this;
  }
  ~Storage() {
    if (header_ == nullptr || !header_->owners.drop(1)) return;
    if (header_->kind != Kind::own) std::destroy_at(data<Owner>());
    pool::deallocate(header_, header_->size);
  }

  explicit operator bool() const { return header_ != nullptr; }
  [[nodiscard]] bool is_borrowed() const {
    return header_ != nullptr && header_->kind == Kind::borrowed;
  }
  [[nodiscard]] bool is_shared() const {
    return header_ != nullptr && (header_->owners.get() > 1 || is_borrowed());
  }
  [[nodiscard]] std::int64_t bytes() const { return header_ != nullptr ? header_->bytes : 0; }

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    auto* start = reinterpret_cast<std::byte*>(header_ + 1);
    return reinterpret_cast<T*>(start + -reinterpret_cast<std::uintptr_t>(start) % alignment);
  }

 private:
  static constexpr std::size_t alignment = 64;

  using Owner = std::shared_ptr<const void>;

  enum class Kind : std::uint8_t { own, borrowed, on_device };

  struct Header {
    Counter owners;
    std::int64_t bytes;
    pool::SizeClass size;
    Kind kind;
  };

  Header* header_ = nullptr;
};

// Working memory for `count` elements of T.
template <class T>
Storage scratch(std::int64_t count) {
  return Storage(count * static_cast<std::int64_t>(sizeof(T)));
}

}  // namespace gradus::detail

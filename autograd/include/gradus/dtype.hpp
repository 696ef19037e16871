// The five element types.
#pragma once

#include <concepts>
#include <cstdint>
#include <gradus/error.hpp>
#include <string_view>

namespace gradus {

/// An element type. Where two meet in an op, the result has the later one.
enum class DType : std::uint8_t { boolean, u8, i64, f32, f64 };

inline constexpr DType boolean = DType::boolean;
inline constexpr DType u8 = DType::u8;
inline constexpr DType i64 = DType::i64;
inline constexpr DType f32 = DType::f32;
inline constexpr DType f64 = DType::f64;

/// Whether `dtype` is f32 or f64, the types that can have a gradient.
constexpr bool is_floating(DType dtype) { return dtype >= f32; }

/// The name as it is written in code, such as "f32".
std::string_view to_string(DType dtype);

/// The float type of factories and layers that are not given one: f32 until it is changed.
DType default_dtype();

/// Sets the default float type for the whole process.
void set_default_dtype(DType dtype, Location where = Location::current());

namespace detail {

// The C++ types in which elements are stored.
template <class T>
concept Element =
    std::same_as<T, bool> || std::same_as<T, std::uint8_t> || std::same_as<T, std::int64_t> ||
    std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept Arithmetic = std::integral<T> || std::floating_point<T>;

// The stored type that holds the values of any C++ number type.
template <Arithmetic T>
using StoredAs =
    std::conditional_t<Element<T>, T, std::conditional_t<std::integral<T>, std::int64_t, double>>;

template <Element T>
inline constexpr DType dtype_of = std::same_as<T, bool>           ? boolean
                                  : std::same_as<T, std::uint8_t> ? u8
                                  : std::same_as<T, std::int64_t> ? i64
                                  : std::same_as<T, float>        ? f32
                                                                  : f64;

}  // namespace detail
}  // namespace gradus

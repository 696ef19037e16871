// A matrix for Eigen's expressions whose memory comes from the pool. Eigen's own would go back to
// the system after each call, and cost more in page faults than in arithmetic.
#pragma once

#include <Eigen/Core>

#include "base/storage.hpp"
#include "kernels/gemm.hpp"

namespace gradus::detail::kernels {

using TableMap = Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

class Table : public TableMap {
 public:
  Table() : Table(0, 0) {}
  Table(Index rows, Index columns) : Table(scratch<double>(rows * columns), rows, columns) {}

  template <class Expression>
  Table(const Eigen::EigenBase<Expression>& values) : Table(values.rows(), values.cols()) {
    TableMap::operator=(values.derived());
  }
  Table(const Table& other) : Table(static_cast<const TableMap&>(other)) {}
  Table(Table&& other) noexcept : Table(std::move(other.memory_), other.rows(), other.cols()) {}
  Table& operator=(const Table&) = delete;
  ~Table() = default;

 private:
  Table(Storage memory, Index rows, Index columns)
      : TableMap(memory.data<double>(), rows, columns), memory_(std::move(memory)) {}

  Storage memory_;
};

// The same elements, as gemm takes them.
inline Matrix<double> elements_of(Table& a) { return {a.data(), a.cols(), 1}; }
Matrix<const double> elements_of(const auto& a) { return {a.data(), a.rowStride(), a.colStride()}; }

}  // namespace gradus::detail::kernels

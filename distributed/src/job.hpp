// This process's part in an MPI job: the only place that talks to MPI.
#pragma once

#include <cstddef>
#include <gradus/dtype.hpp>
#include <span>
#include <string_view>

namespace gradus::detail::job {

// Joins the job, if a launcher has started one, and returns whether this call was the first.
bool join();

int rank();
int size();

// While it is set, this process takes the others with it when it exits.
void set_failed(bool failed);

// Fails on every rank unless all are about to do the same. Whatever communicates calls this first,
// so a rank that has gone another way, or is leaving, is met here and leaves nobody waiting.
void agree_on(std::string_view action);

void broadcast(std::span<std::byte> bytes);
void sum(std::span<const std::byte> own, std::span<std::byte> total, DType dtype);

// Replaces each of `counts` by its sum over the ranks on this machine.
void sum_on_this_machine(std::span<int> counts);

}  // namespace gradus::detail::job

// What a call of one of NumPy's loops asks for: all at once as a stack, or one member at a time as a task.
#pragma once

#include <optional>

#include "core/lapack/task.hpp"
#include "netlib_api/numpy/gufuncs.hpp"
#include "netlib_api/numpy/loop_call.hpp"

namespace offblas::numpy {

// Only a caller of the private gufuncs can have results of other sizes than their matrix calls for, or
// have QR overwrite a matrix that lies over itself.
bool is_consistent(const Gufunc& gufunc, const LoopCall& call);

// Its verdicts have no memory yet. Least squares and general eigenproblems come one at a time.
std::optional<Stack> stack_of(const Gufunc& gufunc, const LoopCall& call);

// A product is one only if it is of a matrix with its own transpose.
std::optional<Task> task_of(const Gufunc& gufunc, const LoopCall& call, Index number);

// A determinant and least squares have results that NumPy wants in another form. These say how much memory
// the task needs for them, give it that, and make NumPy's of them.
Index interim_bytes(const Gufunc& gufunc, const Task& task);
void place_interim(Task& task, std::byte* memory);
void finish(const Task& task, const Progress& progress, const LoopCall& call, Index number);

}  // namespace offblas::numpy

// How an operation on host memory is cut up: into blocks that fit the device, tiles that overlap the link
// with the kernels, and parts that are committed to host memory whole.
#pragma once

#include <functional>
#include <vector>

#include "core/operation.hpp"

namespace offblas {

struct Room {
  Index total_bytes;
  Index buffer_bytes;
  Index commit_bytes;
  Index host_bytes;  // The most that a ring may grow to for one call.
};

using BlockVisitor = std::function<void(const Operation&, bool)>;

// Calls visit(block, fits) for blocks that do what `op` does, in order. One that cannot be cut to fit is
// left to the CPU.
void for_each_block(const Operation& op, const Room& room, const BlockVisitor& visit);

// Independent tiles, in an order that lets the first start after little has been uploaded.
std::vector<Operation> tiles_of(const Operation& block);

// Independent parts whose outputs have at most `bytes`, or as few as they can.
std::vector<Operation> commits_of(const Operation& tile, Index bytes);

}  // namespace offblas

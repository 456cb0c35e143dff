// The operations, on views of device buffers. Each enqueues its kernels and returns without waiting.
#pragma once

#include "core/blas/outline.hpp"
#include "core/queue.hpp"
#include "core/split.hpp"
#include "database/main_loop.hpp"

namespace offblas {

void run(Queue& queue, const Product& op);
void run(Queue& queue, const Triangular& op);
void run(Queue& queue, const Map& op);
void run(Queue& queue, const Reduction& op);
void run(Queue& queue, const Batch& op);
void run(Queue& queue, const Stack& op);

inline void run(Queue& queue, const Operation& op) {
  std::visit([&](const auto& alternative) { run(queue, alternative); }, op);
}

// A launch takes as many members of a stack as the scratch has room for, and at least one.
Index member_scratch_bytes(const Stack& op);

// The two main ways to a product with at least one term, between which run() chooses.
void multiply_matrices(Queue& queue, const Product& op);
void multiply_vector(Queue& queue, const Product& op, Program program);

// A x, as dense columns that are still to be added up. They last until the next product.
struct Slices {
  BufferId buffer;
  Index count;
};
Slices multiply_in_slices(Queue& queue, const View& a, const View& x);

// Likewise for a whole symmetric or Hermitian matrix, as kernels/symv.cl describes.
Slices multiply_symmetric(Queue& queue, View a, const View& x, bool goes_backwards = false);

// Packs a factor, given with its depth along the columns, as kernels/pad.cl describes.
struct Packing {
  Scratch use;
  Index width;
  Index depth;
  bool keeps_narrow;
};
BufferId pack(Queue& queue, const View& factor, const Packing& packing, Alarm alarm);

// C = alpha S + beta C, where S is the sum of `slices` dense matrices of C's widened type.
void sum_slices(Queue& queue, BufferId partials, Index slices, Factor alpha, Factor beta, const View& c,
                Alarm alarm);

// Lays out a whole packed triangle as `full`.
void unpack(Queue& queue, const Storage& packed, View full);

// The program that does most of the work.
Program main_program(const Product& op);
Program main_program(const Map& op);

inline bool keeps_narrow(Element input, const Tuning& gemm) {
  return is_narrow(input) && main_loop_of(gemm).takes_narrow;
}

// The 16-bit types are packed by way of a type that holds them exactly.
constexpr Types packing_types(Element input) {
  return {input, input == Element::bf16 ? Element::f32 : input};
}

// Builds it, and those that pack its factors.
void prepare(Device& device, const TypedProgram& program);

}  // namespace offblas

// What the families of LAPACK routines describe their tasks in. The fronts read this, and so do the families'
// headers: their algorithms stay in the engine.
#pragma once

#include <concepts>

#include "core/cost.hpp"
#include "core/lapack/held_rows.hpp"

namespace offblas {

struct Context;
class Host;

inline constexpr Access write_only{false, true};
inline constexpr Access read_first{true, false, true};
inline constexpr Access in_place{true, true};

struct Cost {
  double multiply_adds;
  double cpu_efficiency;      // The share of its GEMM rate at which OpenBLAS does them on 16 cores.
  double chain_seconds;       // In steps that each wait for the last, however wide the device is.
  double swept_elements = 0;  // Read from the device's memory by products with a vector.
};

// A task with strands begins on its first columns while the rest go up. Its result comes down in an order
// that leaves the rest a smaller task for the CPU: one strand for each column of A, if that changes, and then
// one for each column of B.
struct Strands {
  View a;
  View b{};
  bool changes_a = true;
  Index settled = 0;          // Those that an earlier attempt has committed.
  bool ends_at_info = false;  // A positive `info` names the last column, of which only the diagonal counts.

  constexpr Index of_a() const { return changes_a ? a.cols() : 0; }
  constexpr Index count() const { return of_a() + b.cols(); }
};

using Parts = std::array<View, 2>;

// A task is a structure of named views, of which `a` is its matrix.
template <class T>
concept Described = requires(const T& task, void (*visit)(const View&, Access)) {
  { task.a } -> std::convertible_to<View>;
  T::operands(task, visit);  // Calls `visit` for each view, outputs first.
  { task.cost() } -> std::same_as<Cost>;
  { task.workspace_bytes() } -> std::same_as<Index>;
};

// Its algorithm runs on views of device buffers, in one of two ways.
template <class T>
concept StrandTask = Described<T> && requires(const T& task, Context& context, Range some) {
  { task.strands() } -> std::same_as<Strands>;
  { task.parts_of(some) } -> std::same_as<Parts>;  // Of some of A's strands.
  { task.run(context) } -> std::same_as<void>;
};

// Its result reaches the host all or nothing. It gives a count, such as a rank.
template <class T>
concept WholeTask = Described<T> && requires(const T& task, Context& context, Host& host) {
  { task.run(context, host) } -> std::same_as<Index>;
};

template <class T>
concept AnyTask = StrandTask<T> || WholeTask<T>;

template <class T>
concept HasRightSides = requires(const T& task) {
  { task.b } -> std::convertible_to<View>;
};

// A triangle is a chain of launches, a few for each diagonal block.
inline constexpr double solve_seconds_per_row = 5e-7;

constexpr double rows_in(const View& view) { return static_cast<double>(view.rows()); }
constexpr double cols_in(const View& view) { return static_cast<double>(view.cols()); }
constexpr double order_of(const View& view) { return std::min(rows_in(view), cols_in(view)); }

// The time of one step for each column, which is less once work-groups can hold the columns that are left.
struct StepSeconds {
  double held;
  double shared;
  bool may_be_tall = true;

  constexpr double of(const View& a) const {
    const Index too_long = std::max(a.rows() - held_rows(a.element(), may_be_tall), Index{0});
    const double held_steps = std::max(order_of(a) - static_cast<double>(too_long), 0.0);
    return held * held_steps + shared * (order_of(a) - held_steps);
  }
};

// The multiply-adds of `steps` updates of rank one, each of a matrix with a row and a column less.
constexpr double elimination(const View& a, double steps) {
  return steps * (rows_in(a) * cols_in(a) - (rows_in(a) + cols_in(a)) * steps / 2 + steps * steps / 3);
}

constexpr double elimination(const View& a) { return elimination(a, order_of(a)); }

// Of two solves with a triangle of A's order, or of applying its columns as reflectors.
constexpr Cost cost_of_solving(const View& a, const View& b, double cpu_efficiency = 0.8) {
  return {(2 * rows_in(a) - cols_in(a)) * cols_in(a) * cols_in(b), cpu_efficiency,
          2 * solve_seconds_per_row * order_of(a)};
}

}  // namespace offblas

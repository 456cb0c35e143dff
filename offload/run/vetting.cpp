// An operation gets small integers, so that the device and the plain loops must agree exactly.
#include "offload/run/vetting.hpp"

#include <random>

#include "core/rehearsal.hpp"
#include "core/untyped.hpp"
#include "host_cache/host_address.hpp"
#include "offload/front/plain_loops.hpp"
#include "offload/run/known_stack.hpp"
#include "offload/run/known_steps.hpp"
#include "offload/run/known_task.hpp"

namespace offblas {
namespace {

constexpr Index size_of_a_task = 24;

bool serves_lapack(Program program) {
  return is_untuned_lapack(program) || is_for_lapack(recipe_of(program).family);
}

// Two of these have the same operands.
class KnownOperation {
 public:
  KnownOperation(Program program, Types types) : types_(types), op_(describe(program)) {}

  const Operation& operation() const { return op_; }

  // As numbers, since the sign of a zero may differ. Of a tally, only the sum counts, which follows its
  // position.
  std::vector<Complex64> result() const {
    if (std::holds_alternative<Reduction>(op_)) return {load(&output_[sizeof(Index)], types_.output)};
    std::vector<Complex64> values;
    for (size_t at = 0; at < output_.size(); at += size_of(types_.output))
      values.push_back(load(&output_[at], types_.output));
    return values;
  }

 private:
  View input(Index rows, Index cols) {
    std::vector<std::byte>& array = inputs_.emplace_back(rows * cols * size_of(types_.input));
    const auto draw = [&] { return static_cast<double>(random_() % 3) - 1; };
    for (size_t at = 0; at < array.size(); at += size_of(types_.input))
      store(&array[at], types_.input, {draw(), draw()});
    return column_major(array.data(), types_.input, rows, cols, rows);
  }

  View output(Index rows, Index cols) {
    output_.resize(rows * cols * size_of(types_.output));
    return column_major(output_.data(), types_.output, rows, cols, rows);
  }

  Product product_of(const View& a, Index cols) {
    return product({one, a, input(a.cols(), cols)}, zero, output(a.rows(), cols));
  }

  // Powers of two that cancel in the product make the integers of an emulation as long as they get.
  Product graded_product() {
    Product op = product_of(input(37, 19), 35);
    for (Index l = 0; l < op.depth(); ++l) {
      const auto scale = [](const View& view, Index power) {
        run_plain_loops(Map{view, view, {Factor::Kind::real, std::ldexp(1.0, static_cast<int>(power))}});
      };
      scale(cols_of(op.slots[0].a, {l, l + 1}), 6 * l);
      scale(rows_of(op.slots[0].b, {l, l + 1}), -6 * l);
    }
    return op;
  }

  // It meets only zeros that are skipped, so the result is finite.
  Product product_past_an_infinity() {
    Product op = product_of(input(7, 9), 5);
    Term& term = op.slots[0];
    store(host_address(term.a.storage, 3, 4), types_.input, std::numeric_limits<double>::infinity());
    for (Index col = 0; col < term.b.cols(); ++col)
      store(host_address(term.b.storage, 4, col), types_.input, 0);
    term.b.skips_zeros = true;
    return op;
  }

  // A has a whole tile and an edge, and B is read along its depth.
  Product thin_product(Outline outline) {
    Product op = product_of(input(260, 37), 5);
    op.outline = outline;
    return op;
  }

  Batch batch() {
    constexpr Index members = 3;
    const auto stacked = [](View all) {
      all.storage.member_cols = all.cols() / members;
      all.storage.member_stride = all.rows() * all.storage.member_cols;
      return all;
    };
    const Term term{one, stacked(input(5, 7 * members)), stacked(input(7, 4 * members))};
    return {term, zero, stacked(output(5, 4 * members)), members};
  }

  // A triangle this small has an inverse of small integers.
  Triangular solving() {
    const View b = output(6, 259);
    run_plain_loops(Map{input(b.rows(), b.cols()), b, one});
    return {Triangular::Action::solve, one, unit(lower(input(b.rows(), b.rows()))), b};
  }

  Operation describe(Program program) {
    constexpr Factor two{Factor::Kind::real, 2};
    switch (program) {
      case Program::axpy: return Map{input(301, 1), output(301, 1), two, one};
      case Program::copy: return Map{input(37, 9), output(37, 9), two};
      case Program::transpose: return Map{transposed(input(35, 37)), output(37, 35), two};
      case Program::dot: {
        const Index bytes = is_double(types_.output) ? sizeof(Tally<double>) : sizeof(Tally<float>);
        return Reduction{Reduction::Kind::dot, input(1031, 1), input(1031, 1),
                         output(bytes / size_of(types_.output), 1)};
      }
      case Program::gemv: return product_of(lower(input(37, 37)), 1);
      case Program::gemv_fast: return product_of(input(37, 35), 1);
      case Program::gemv_fast_rotated: return product_of(transposed(input(131, 5)), 1);
      case Program::symv: return product_of(hermitian(lower(input(67, 67))), 1);
      case Program::ger: return product_of(input(37, 1), 9);
      case Program::batch: return batch();
      case Program::by_definition: return product_past_an_infinity();
      case Program::invert: return solving();
      case Program::emulated_gemm: return graded_product();
      case Program::gemm_thin: return thin_product(Outline::thin);
      case Program::gemm_few_rows: return thin_product(Outline::few_rows);
      case Program::gemm_few_cols: return thin_product(Outline::few_cols);
      default: return product_of(input(37, 19), 35);
    }
  }

  Types types_;
  std::minstd_rand random_;
  std::deque<std::vector<std::byte>> inputs_;
  std::vector<std::byte> output_;
  Operation op_;
};

}  // namespace

bool can_be_vetted(Program program) {
  if (program == Program::pad || program == Program::secular) return false;
  const Family family = recipe_of(program).family;
  return program == Program::by_definition || program == Program::batch || is_for_stacks(program) ||
         is_untuned_lapack(program) || family == Family::gemm || family == Family::two_sided ||
         family == Family::held || program == main_program(family);
}

Programs programs_for_vetting(Program program, Types types) {
  if (program == Program::stack_product) return {{Program::batch, types}};
  if (is_for_stacks(program)) return {};
  if (!serves_lapack(program)) return programs_for(KnownOperation(program, types).operation());
  Programs all;
  if (!is_untuned_lapack(program))
    all = programs_for(KnownTask(program, types.input, size_of_a_task).task(), program);
  does_known_steps(program, types.input,
                   [&](const Task& task) { std::ranges::copy(programs_for(task), std::back_inserter(all)); });
  return all;
}

std::optional<Failure> vet(Pipeline& pipeline, Program program, Types types) {
  std::optional<Failure> failure;
  bool is_right = false;
  if (is_for_stacks(program)) {
    is_right = does_known_stacks(program, types.input, [&](const Stack& op) { failure = pipeline.run(op); });
  } else if (serves_lapack(program)) {
    is_right = does_known_steps(program, types.input, [&](const Task& task) {
      Progress progress;
      if (!failure) failure = pipeline.run(task, {}, progress);
    });
    if (is_right && !failure && !is_untuned_lapack(program)) {
      KnownTask known(program, types.input, size_of_a_task);
      known.fill();
      failure = known.run(pipeline);
      is_right = known.is_right();
    }
  } else {
    const KnownOperation on_device(program, types);
    const KnownOperation on_host(program, types);
    const auto usual = pipeline.emulate(
        types.input, program == Program::emulated_gemm ? std::optional(Emulation{}) : std::nullopt);
    failure = pipeline.run(on_device.operation());
    pipeline.emulate(types.input, usual);
    run_plain_loops(on_host.operation());
    is_right = on_device.result() == on_host.result();
  }
  if (failure || is_right) return failure;
  return Failure(WrongResult("its driver has miscompiled " + std::string(recipe_of(program).name)));
}

}  // namespace offblas

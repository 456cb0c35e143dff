// Whatever the device does not do, NumPy's own loop does. So errors and warnings are NumPy's, too.
#include "netlib_api/numpy/loops.hpp"

#include <cfenv>
#include <cstdlib>
#include <memory>

#include "netlib_api/dispatch.hpp"
#include "netlib_api/numpy/describe.hpp"
#include "offload/routing/model.hpp"

namespace offblas::numpy {
namespace {

constinit std::array<Replacement, loop_count> replacements{};

// Null if there is no memory.
template <class T>
auto zeros(Index count) {
  constexpr auto release = [](T* memory) { std::free(memory); };
  return std::unique_ptr<T, decltype(release)>(count > 0 ? static_cast<T*>(std::calloc(count, sizeof(T)))
                                                         : nullptr);
}

// NumPy learns of a failure from the floating-point flags. In the end they are those that its own loop has
// raised, wherever that ran, and none of ours.
class Service {
 public:
  Service(const Gufunc& gufunc, const LoopCall& call, Loop* own, const Binding& binding)
      : gufunc_(gufunc), call_(call), own_(own), binding_(binding) {}
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  ~Service() {
    std::feclearexcept(FE_ALL_EXCEPT);
    std::feraiseexcept(flags_);
  }

  void serve(Stack op) {
    const auto verdicts = zeros<Verdict>(call_.members());
    auto whole = [&] { on_the_cpu({0, call_.members()}); };
    if (verdicts == nullptr) return whole();
    op.verdicts.storage.memory = verdicts.get();
    binding_.finish_stack = {
        [](void* self, const Stack& part) { static_cast<Service*>(self)->finish_stack(part); }, this};
    dispatch(binding_, op, Forward(whole));
  }

  void serve(Task task, Index number) {
    Progress progress;
    auto member = [&] {
      // Libraries differ in what they make of a NaN or of a zero pivot, so the program's is to decide. A
      // graded matrix is declined again by itself, and its inner calls may gain.
      if (!progress.is_declined || finds_a_spectrum(gufunc_.routine)) return on_the_cpu({number, number + 1});
      const InsideCpuBlas inside;
      on_the_cpu({number, number + 1});
    };
    const Index bytes = interim_bytes(gufunc_, task);
    const auto interim = zeros<std::byte>(bytes);
    if (bytes > 0 && interim == nullptr) return member();
    if (bytes > 0) place_interim(task, interim.get());
    if (!dispatch(binding_, task, Forward(member), &has_failed_, progress) && bytes > 0)
      with_flags([&] { finish(task, progress, call_, number); });
  }

  void serve(const Product& op, Index number) {
    auto member = [&] { on_the_cpu({number, number + 1}); };
    dispatch(binding_, op, Forward(member));
  }

 private:
  void with_flags(auto&& work) {
    std::feclearexcept(FE_ALL_EXCEPT);
    work();
    has_failed_ = std::fetestexcept(FE_INVALID);
    flags_ |= std::fetestexcept(FE_ALL_EXCEPT);
  }

  void on_the_cpu(Range members) {
    with_flags([&] { call_.pass_on(own_, members); });
  }

  void finish_stack(const Stack& part) {
    const auto is_open = [](Verdict verdict) { return verdict == Verdict::open; };
    const std::span<Verdict> verdicts = verdicts_of(part);
    for (auto last = verdicts.begin(); last != verdicts.end();) {
      const auto first = std::find_if(last, verdicts.end(), is_open);
      last = std::find_if_not(first, verdicts.end(), is_open);
      const Range run{first - verdicts.begin(), last - verdicts.begin()};
      if (!run.empty()) on_the_cpu(run.shifted(part.verdicts.window.cols.begin));
      std::fill(first, last, Verdict::done_by_the_cpu);
    }
  }

  const Gufunc& gufunc_;
  const LoopCall& call_;
  Loop* own_;
  Binding binding_;
  int flags_ = std::fetestexcept(FE_ALL_EXCEPT);
  std::int32_t has_failed_ = 0;
};

Product product_of(const LoopCall& call, Index number) {
  return product({one, call.member(0, number), call.member(1, number)}, zero, call.member(2, number));
}

// NumPy hands any other product to the BLAS as it lies, and so we get it there.
bool is_irregular(const LoopCall& call) {
  return std::ranges::any_of(std::array{0, 1, 2},
                             [&](int operand) { return call.member(operand).storage.is_irregular; });
}

// Whether the members are better taken side by side than one after another. NumPy makes the product of a
// matrix with its own transpose exactly symmetric, and a stack's kernel does so only for small real ones.
bool repays_stacking(const Stack& stack, const std::optional<Task>& first) {
  if (!has_small_members(stack)) return false;
  if (stack.kind == Stack::Kind::product)
    return !first || (!is_complex(stack.x.element()) && 2 * flops(*first) <= most_member_flops);
  return modelled_seconds(effort_of(stack), good_gpu) <
         static_cast<double>(members_of(stack)) * modelled_seconds(effort_of(*first), good_gpu);
}

// Returns whether the call is done.
bool serve(Replacement& loop, const Gufunc& gufunc, const LoopCall& call) {
  const bool is_one_product = gufunc.routine == Routine::matmul && call.members() == 1;
  if (is_one_product && call.operands[0] != call.operands[1] && !is_irregular(call))
    return false;  // The commonest call.
  if (settings_now().numpy == NumpyMode::off || InsideCpuBlas::now() || !call.has_views() ||
      !is_consistent(gufunc, call))
    return false;
  const auto is_large = [&](const auto& work) {
    return flops(work) >= std::max(loop.symbol.least_flops.load(), least_offered_flops());
  };
  const auto service = [&] {
    return Service(gufunc, call, loop.own, loop.symbol.bind(reinterpret_cast<const void*>(loop.own)));
  };
  const std::optional<Task> first = task_of(gufunc, call, 0);
  const std::optional<Stack> stack = call.members() > 1 ? stack_of(gufunc, call) : std::nullopt;
  if (stack && repays_stacking(*stack, first)) {
    if (!is_large(*stack)) return false;
    service().serve(*stack);
    return true;
  }
  if (first ? !is_large(*first) : !is_irregular(call) || !is_large(product_of(call, 0))) return false;
  Service each = service();
  for (Index number = 0; number < call.members(); ++number) {
    const std::optional<Task> task = task_of(gufunc, call, number);
    task ? each.serve(*task, number) : each.serve(product_of(call, number), number);
  }
  return true;
}

// No less than flops() gives, for a few multiplications.
template <size_t number>
double most_flops(const Index* sizes) {
  constexpr const Gufunc& gufunc = gufunc_of(number);
  constexpr int dimensions = Signature(gufunc.signature.data()).dimension_count;
  const auto size = [&](int place) { return static_cast<double>(sizes[place]); };
  if (gufunc.routine == Routine::matmul) return 8 * size(0) * size(1) * size(2) * size(3);
  const auto longest = static_cast<double>(*std::max_element(sizes + 1, sizes + 1 + dimensions));
  return size(0) * longest * longest * (400 + 100 * longest);
}

[[gnu::noinline]] void enter(char** operands, const Index* sizes, const Index* steps, void* data,
                             size_t number) {
  Replacement& loop = replacements[number];
  if (!serve(loop, gufunc_of(number), {loop.signature, operands, sizes, steps, data}))
    loop.own(operands, sizes, steps, data);
}

// Either way on is a jump.
template <size_t number>
[[gnu::flatten]] void numbered_loop(char** operands, const Index* sizes, const Index* steps, void* data) {
  const Replacement& loop = replacements[number];
  if (most_flops<number>(sizes) < loop.symbol.least_flops.load(std::memory_order_relaxed)) [[likely]]
    return loop.own(operands, sizes, steps, data);
  enter(operands, sizes, steps, data, number);
}

// A table of them would have to be relocated as the library is loaded.
template <size_t... numbers>
Loop* loop_among(size_t wanted, std::index_sequence<numbers...> /*all*/) {
  Loop* found = nullptr;
  ((numbers == wanted ? static_cast<void>(found = numbered_loop<numbers>) : void()), ...);
  return found;
}

}  // namespace

Replacement& replacement(size_t loop) { return replacements[loop]; }
Loop* our_loop(size_t loop) { return loop_among(loop, std::make_index_sequence<loop_count>()); }

}  // namespace offblas::numpy

// Steps that a task hands back to the thread whose call it is. The program's LAPACK so runs where it would
// have without us: with that thread's settings, and with any of the loader's locks that it holds.
#pragma once

#include <functional>

#include "driver/remote/futex.hpp"
#include "driver/spin.hpp"
#include "offload/engine/guest.hpp"

namespace offblas {

class Errands {
 public:
  // These two are for the task's thread. The first waits, and rethrows.
  void run(const std::function<void()>& errand) {
    errand_ = &errand;
    state_.announce(State::asked);
    wait_while(State::asked);
    if (error_) std::rethrow_exception(std::exchange(error_, {}));
  }

  void close() { state_.announce(State::closed); }

  // For the caller's, until then.
  void serve() {
    for (wait_while(State::idle); state_ == State::asked; wait_while(State::idle)) {
      Guest::admit_default_actions();
      is_on_one = true;
      try {
        (*errand_)();
      } catch (const std::exception&) {
        error_ = std::current_exception();
      }
      is_on_one = false;
      state_.announce(State::idle);
    }
  }

  // Then the device waits for this thread, which must not wait for the device.
  static bool keep_this_thread() { return is_on_one; }

 private:
  enum class State { idle, asked, closed };

  void wait_while(State state) const {
    const auto has_changed = [&] { return state_ != state; };
    if (spin_until(has_changed, std::chrono::microseconds(200))) return;
    state_.sleep_while(state, std::chrono::milliseconds(20));
    if (!has_changed()) Guest::admit_default_actions();
    while (!has_changed()) state_.sleep_while(state);
  }

  [[gnu::tls_model("initial-exec")]] static inline thread_local bool is_on_one = false;

  Futex<State> state_{};
  const std::function<void()>* errand_ = nullptr;
  std::exception_ptr error_;
};

}  // namespace offblas

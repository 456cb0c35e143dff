// Keeping the driver away from the program's threads and signals.
#include "offload/device_thread.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <cfenv>
#include <csignal>
#include <set>

#include "host_cache/spin.hpp"

namespace offblas {
namespace {

constexpr size_t stack_bytes = 16 << 20;

// Sleeping and waking take about as long as a small device call, so both sides spin for that long first.
constexpr std::chrono::microseconds patience(200);

std::set<std::string> loaded_libraries() {
  std::set<std::string> names;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* into) {
        static_cast<std::set<std::string>*>(into)->insert(info->dlpi_name);
        return 0;
      },
      &names);
  return names;
}

}  // namespace

DeviceThread::DeviceThread() {
  sigset_t all;
  sigset_t callers;
  sigfillset(&all);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_sigmask(SIG_SETMASK, &all, &callers);
  pthread_t thread{};
  const int error = pthread_create(
      &thread, &attributes, [](void* self) -> void* { static_cast<DeviceThread*>(self)->serve(); }, this);
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting a thread");
}

void DeviceThread::serve() {
  pthread_setname_np(pthread_self(), "offblas");
  std::fesetenv(FE_DFL_ENV);
  while (true) {
    spin_until([this] { return has_jobs_.load(); }, patience);
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return !jobs_.empty(); });
    auto job = std::move(jobs_.front());
    jobs_.pop_front();
    has_jobs_ = !jobs_.empty();
    lock.unlock();
    job();
  }
}

std::shared_future<void> DeviceThread::post(std::function<void()> job) {
  std::unique_lock lock(mutex_);
  auto done = jobs_.emplace_back(std::move(job)).get_future().share();
  lock.unlock();
  has_jobs_ = true;
  wake_.notify_one();
  return done;
}

void DeviceThread::run(std::function<void()> job) {
  const auto done = post(std::move(job));
  spin_until([&] { return done.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }, patience);
  done.get();
}

void keeping_signal_handlers(const std::function<void()>& start) {
  std::array<struct sigaction, NSIG> before{};
  for (int number = 1; number < NSIG; ++number) sigaction(number, nullptr, &before.at(number));
  const std::set<std::string> known = loaded_libraries();
  const auto restore = [&] {
    for (int number = 1; number < NSIG; ++number) {
      struct sigaction now {};
      if (sigaction(number, nullptr, &now) != 0 || now.sa_handler == before.at(number).sa_handler) continue;
      // The program runs on meanwhile, and a handler that it has just installed must stay.
      Dl_info place{};
      link_map* library = nullptr;
      if (dladdr1(reinterpret_cast<void*>(now.sa_handler), &place, reinterpret_cast<void**>(&library),
                  RTLD_DL_LINKMAP) != 0 &&
          !known.contains(library->l_name)) {
        sigaction(number, &before.at(number), nullptr);
      }
    }
  };
  try {
    start();
  } catch (...) {
    restore();
    throw;
  }
  restore();
}

}  // namespace offblas

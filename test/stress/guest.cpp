// A program that treats its BLAS roughly: guest SCENARIO [SEED]. It exits with 0 if every result is right.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

using Gemm = void(int, int, int, int, int, int, double, const double*, int, const double*, int, double,
                  double*, int);

void* library = nullptr;
int seed = 0;

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "guest: %s\n", what);
  _exit(1);
}

// C += A A for an A of ones, in a block of a matrix.
void add_square(double* c, int n, int leading) {
  const std::vector<double> a(static_cast<size_t>(n) * n, 1);
  reinterpret_cast<Gemm*>(dlsym(library, "cblas_dgemm"))(102, 111, 111, n, n, n, 1, a.data(), n, a.data(), n,
                                                         1, c, leading);
}

void multiply(int n = 200) {
  std::vector<double> c(static_cast<size_t>(n) * n, 1);
  add_square(c.data(), n, n);
  require(std::ranges::count(c, n + 1.0) == std::ssize(c), "a wrong product");
}

void triple(double* x, int count) {
  reinterpret_cast<void (*)(int, double, double*, int)>(dlsym(library, "cblas_dscal"))(count, 3, x, 1);
}

// One small kernel, which is quick to compile.
void scale() {
  std::vector<double> x(1000, 1);
  triple(x.data(), 1000);
  require(std::ranges::count(x, 3.0) == 1000, "a wrong multiple");
}

void pause_up_to(int milliseconds) { usleep(static_cast<unsigned>(seed * 7919L % 1000 * milliseconds)); }

void in_a_child(void (*work)()) {
  const pid_t child = fork();
  if (child == 0) {
    work();
    std::exit(0);
  }
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0, "a child failed");
}

void keep_calling(void (*call)()) {
  std::thread([call] {
    while (true) call();
  }).detach();
}

// The thread comes first: a fork that begins with no other does not lock the heap.
void start_during_fork() {
  static std::atomic<bool> is_forking = false;
  triple(nullptr, 0);
  keep_calling([] { is_forking.wait(false), scale(); });
  pthread_atfork([] { is_forking = true, is_forking.notify_one(), pause_up_to(150); }, nullptr, nullptr);
  in_a_child(scale), scale();
}

void exit_from_another_thread() {
  std::thread([] { std::exit(0); }).join();
}

void on_a_small_stack(void (*work)()) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 10);
  pthread_t thread{};
  const auto run = [](void* given) -> void* { return reinterpret_cast<void (*)()>(given)(), nullptr; };
  require(pthread_create(&thread, &attributes, run, reinterpret_cast<void*>(work)) == 0, "no thread");
  pthread_join(thread, nullptr);
}

void neighbours() {
  constexpr int n = 301;  // The blocks share cache lines and pages.
  std::vector<double> c(2 * n * n);
  const auto add_often = [&](int first_row) {
    for (int turn = 0; turn < 10; ++turn) add_square(&c[first_row], n, 2 * n);
  };
  {
    const std::jthread by_blas(add_often, 0);
    for (int turn = 0; turn < 5 * n; ++turn) {
      for (int j = 0; j < n; ++j)
        std::for_each_n(&c[n + 2 * n * j], n, [](double& element) { element += 1; });
    }
    const std::jthread also_by_blas(add_often, n);
  }
  for (size_t i = 0; i < c.size(); ++i)
    require(c[i] == (i % (2 * n) < n ? 10 : 15) * n, "a neighbour was disturbed");
}

void surroundings() {
  close(STDIN_FILENO);
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  std::feclearexcept(FE_ALL_EXCEPT);
  for (int turn = 0; turn < 3; ++turn) multiply(400);
  require(std::fegetround() == FE_UPWARD && fegetexcept() == (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) &&
              std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT) == 0,
          "the floating-point environment has changed");
  int ours = 0;
  for (int descriptor = 0; descriptor < 256; ++descriptor) {
    std::string target(256, '\0');
    if (readlink(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), target.data(), 255) < 0) continue;
    if (target.find("userfaultfd") == std::string::npos && target.find("pagemap") == std::string::npos &&
        target.find("offblas-worker") == std::string::npos)
      continue;
    require(descriptor > STDERR_FILENO && fcntl(descriptor, F_GETFD) == FD_CLOEXEC,
            "a descriptor is in the way");
    ++ours;
  }
  require(ours == 3, "the descriptors were not found");
}

void in_parallel() {
#pragma omp parallel for num_threads(8)
  for (int turn = 0; turn < 32; ++turn) multiply(100 + turn);
}

// They allocate nothing, so that a signal handler may leave them.
std::array<double, 400 * 400> ones;
std::array<double, 400 * 400> products;
Gemm* gemm = nullptr;

void square() {
  gemm(102, 111, 111, 400, 400, 400, 1, ones.data(), 400, ones.data(), 400, 0, products.data(), 400);
}

void keep_a_matrix() {
  for (int turn = 0; turn < 3; ++turn) square();
}

void cancellation() {
  static std::atomic<bool> is_cancelled = false;
  pthread_t thread{};
  const auto work = [](void* /*unused*/) -> void* {
    while (!is_cancelled) {
    }
    square();
    pthread_testcancel();
    return nullptr;
  };
  pthread_create(&thread, nullptr, work, nullptr);
  pthread_cancel(thread);
  is_cancelled = true;
  pthread_join(thread, nullptr);
  require(products[0] == 400, "a call was a cancellation point");
  multiply();
}

[[noreturn]] void call_until_alarm(void (*handler)(int)) {
  std::signal(SIGALRM, handler);
  const itimerval soon{{}, {0, 50 + seed++ * 997 % 9000}};
  setitimer(ITIMER_REAL, &soon, nullptr);
  while (true) square();
}

void jump_out_of_calls() {
  static sigjmp_buf back;
  static int jumps = 0;
  square();
  for (; jumps < 10; ++jumps) {
    if (sigsetjmp(back, 1) == 0) call_until_alarm([](int) { siglongjmp(back, 1); });
    std::ranges::fill(products, 7);
    usleep(20000);
    require(std::ranges::count(products, 7) == std::ssize(products), "a call went on after it was left");
    multiply();
  }
}

void reap_children() {
  std::signal(SIGCHLD, [](int) { require(false, "there was a SIGCHLD"); });
  scale();
  require(waitpid(-1, nullptr, WNOHANG) < 0 && errno == ECHILD, "there is a child");
}

// Each number then belongs to a file of the program's, which must be left as it is.
void close_descriptors() {
  scale();
  constexpr int count = 64;
  for (int number = 3; number < count; ++number) close(number);
  for (int number = 3; number < count; ++number) dup2(STDIN_FILENO, number);
  usleep(100000);
  for (int turn = 0; turn < 3; ++turn) scale();
  for (int number = 3; number < count; ++number)
    require(fcntl(number, F_GETFD) == 0, "a descriptor was closed");
}

const std::map<std::string, void (*)()> scenarios{
    {"one_call", scale},
    {"call_and_wait", [] { scale(), pause(); }},
    {"sixteen_threads",
     [] {
       std::vector<std::jthread> threads;
       threads.reserve(16);
       for (int thread = 0; thread < 16; ++thread)
         threads.emplace_back([=] { multiply(200 + thread), scale(), multiply(); });
     }},
    {"openmp", in_parallel},
    {"small_stack", [] { on_a_small_stack([] { multiply(700); }); }},
    {"neighbours", neighbours},
    {"surroundings", surroundings},
    {"fork_before_and_after", [] { in_a_child(scale), scale(), in_a_child(scale), scale(); }},
    {"fork_during_start", [] { keep_calling(scale), pause_up_to(150), in_a_child(scale), scale(); }},
    {"start_during_fork", start_during_fork},
    {"fork_during_call",
     [] { multiply(), keep_calling([] { multiply(); }), pause_up_to(9), in_a_child(scale); }},
    {"exit_during_compile", [] { keep_calling(scale), pause_up_to(900); }},
    {"cancellation", cancellation},
    {"exit_from_a_handler", [] { call_until_alarm([](int) { std::exit(0); }); }},
    {"last_thread_returns",
     [] { keep_a_matrix(), std::thread(keep_a_matrix).detach(), pthread_exit(nullptr); }},
    {"longjmp", jump_out_of_calls},
    {"reaps_its_children", reap_children},
    {"ignores_its_children", [] { std::signal(SIGCHLD, SIG_IGN), scale(); }},
    {"clears_its_environment", [] { triple(nullptr, 0), clearenv(), scale(); }},
    {"closes_its_descriptors", close_descriptors},
    {"exit_from_a_thread_during_compile",
     [] { keep_calling(scale), pause_up_to(900), exit_from_another_thread(); }},
    {"exit_under_a_call", [] { multiply(), keep_calling([] { multiply(); }), pause_up_to(9); }},
    {"exit_from_a_thread_under_a_call",
     [] { multiply(), keep_calling([] { multiply(); }), pause_up_to(9), exit_from_another_thread(); }},
    {"atexit", [] { std::atexit(scale), scale(), std::atexit(scale); }},
    {"first_call_in_atexit", [] { std::atexit(scale); }},
    {"dlclose", [] {
       scale(), dlclose(library), library = dlopen(std::getenv("TESTED_BLAS"), RTLD_NOW), scale(),
                                  dlclose(library);
     }}};

}  // namespace

int main(int count, char** arguments) {
  library = dlopen(std::getenv("TESTED_BLAS"), RTLD_NOW);
  require(library != nullptr && count > 1, "usage: TESTED_BLAS=libblas.so.3 guest SCENARIO [SEED]");
  ones.fill(1);
  gemm = reinterpret_cast<Gemm*>(dlsym(library, "cblas_dgemm"));
  seed = count > 2 ? std::atoi(arguments[2]) : 0;
  scenarios.at(arguments[1])();
}

// For LD_PRELOAD: an OpenCL that fails when it is told to, and counts the objects that are alive.
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <tuple>

#define EXPORTED extern "C" [[gnu::visibility("default")]]

// The test sets the first six through ctypes, and reads the others.
struct Control {
  const char* function;  // Calls count if their name holds this. The engine's own are named "malloc".
  long first, last;      // Those that fail.
  long error;            // Zero makes them wait until `last` is lowered, and then succeed.
  const char* driver;    // Stands in for the driver's version.
  long poses_as_nvidia;  // With compute capability 0, and a kernel's failure in every later event.
  std::atomic<long> calls, buffers, buffer_bytes, events;
};

extern "C" {
[[gnu::visibility("default")]] Control control;
}

namespace {

using Word = std::uintptr_t;
using Words = std::array<Word, 14>;  // Every argument here is a word, and no function takes more.

constexpr Word platform_name = 0x902;
constexpr Word device_extensions = 0x1030;
constexpr Word compute_capability = 0x4000;  // Its major part, then its minor.
constexpr Word driver_version = 0x102d;
constexpr Word command_type = 0x11d1;
constexpr Word read_command = 0x11f3;
constexpr Word read_rectangle_command = 0x1201;

template <class T>
T* pointer(Word word) {
  return reinterpret_cast<T*>(word);  // NOLINT(performance-no-int-to-ptr)
}

bool fails(const char* name) {
  if (control.function == nullptr || std::strstr(name, control.function) == nullptr) return false;
  const long number = ++control.calls;
  const auto is_chosen = [&] { return control.first <= number && number <= std::atomic_ref(control.last); };
  while (is_chosen() && control.error == 0) usleep(1000);
  return is_chosen();
}

Word call(const char* name, const Words& words) {
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  return std::apply(
      [&](auto... each) {
        return reinterpret_cast<Word (*)(decltype(each)...)>(dlsym(loader, name))(each...);
      },
      words);
}

struct Buffer {
  long bytes;
  int references = 1;
};

struct Objects {
  std::map<Word, Buffer> buffers;
  std::map<Word, int> awaited;  // The events that no poll has yet found complete, and how each is to end.
  long lasting_error = 0;
};

// They outlive exit(), as the thread that uses them does.
Objects& objects() {
  static auto* const all = new Objects;
  return *all;
}

Word expect(Word place_of_event, long status, Word result) {
  if (place_of_event == 0) return result;
  ++control.events;
  objects().awaited[*pointer<Word>(place_of_event)] = static_cast<int>(status);
  return result;
}

// `event` is the position of the argument that takes one.
Word command(const char* name, const Words& words, size_t event = 0) {
  return fails(name) ? control.error
                     : expect(event > 0 ? words.at(event) : 0, objects().lasting_error, call(name, words));
}

// A kernel that fails as it runs does nothing, and OpenCL promises only that its own event says so.
Word launch(const char* name, const Words& words) {
  if (control.poses_as_nvidia != 0 && words[8] != 0) std::abort();  // There, a launch is to have no event.
  if (!fails("running a kernel")) return command(name, words, 8);
  if (control.poses_as_nvidia != 0) {
    objects().lasting_error = control.error;
    return 0;
  }
  return expect(words[8], control.error, call("clEnqueueMarkerWithWaitList", {words[0], 0, 0, words[8]}));
}

// `error` is the position of the argument that takes the error.
Word create(const char* name, const Words& words, size_t error) {
  if (!fails(name)) return call(name, words);
  *pointer<int>(words.at(error)) = static_cast<int>(control.error);
  return 0;
}

Word counted(std::atomic<long>& count, long change, Word result) {
  count += change;
  return result;
}

// Only the first poll that finds a command complete counts: how many others there are depends on timing.
Word poll(const char* name, const Words& words) {
  const Word result = call(name, words);
  int& status = *pointer<int>(words[3]);
  if (status != 0) return result;
  const auto event = objects().awaited.extract(words[0]);
  if (event.empty()) return result;
  unsigned type = 0;
  call(name, {words[0], command_type, sizeof type, reinterpret_cast<Word>(&type)});
  const bool is_download = type == read_command || type == read_rectangle_command;
  status = fails(is_download ? "clGetEventInfo of a download" : name) ? static_cast<int>(control.error)
                                                                      : event.mapped();
  return result;
}

Word create_buffer(const char* name, const Words& words) {
  const Word buffer = create(name, words, 4);
  if (buffer == 0) return 0;
  objects().buffers[buffer] = {static_cast<long>(words[2])};
  control.buffer_bytes += static_cast<long>(words[2]);
  return counted(control.buffers, 1, buffer);
}

Word refer_to_buffer(const char* name, const Words& words, int change) {
  if (Buffer& buffer = objects().buffers.at(words[0]); (buffer.references += change) == 0) {
    control.buffer_bytes -= buffer.bytes;
    --control.buffers;
    objects().buffers.erase(words[0]);
  }
  return call(name, words);
}

Word answer(const Words& words, const void* value, size_t bytes) {
  if (words[3] != 0) std::memcpy(pointer<void>(words[3]), value, bytes);
  if (words[4] != 0) *pointer<size_t>(words[4]) = bytes;
  return 0;
}

Word inspect(const char* name, const Words& words) {
  const auto say = [&](const char* text) { return answer(words, text, std::strlen(text) + 1); };
  const Word query = static_cast<unsigned>(words[1]);
  if (control.driver != nullptr && query == driver_version) return say(control.driver);
  if (control.poses_as_nvidia == 0) return call(name, words);
  if (query == platform_name) return say("NVIDIA CUDA");
  if (query == device_extensions) return say("cl_khr_fp64 cl_nv_device_attribute_query");
  const unsigned zero = 0;
  return query - compute_capability < 2 ? answer(words, &zero, sizeof zero) : call(name, words);
}

}  // namespace

#define INTERPOSE(function, ...)                                                                         \
  EXPORTED Word function(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, \
                         Word k, Word l, Word m, Word n) {                                               \
    const Words words{a, b, c, d, e, f, g, h, i, j, k, l, m, n};                                         \
    const char* name = #function;                                                                        \
    return __VA_ARGS__;                                                                                  \
  }

INTERPOSE(clCreateContext, create(name, words, 5))
INTERPOSE(clCreateCommandQueue, create(name, words, 3))
INTERPOSE(clCreateProgramWithSource, create(name, words, 4))
INTERPOSE(clCreateProgramWithBinary, create(name, words, 6))
INTERPOSE(clCreateBuffer, create_buffer(name, words))
INTERPOSE(clEnqueueMapBuffer, create(name, words, 9))
INTERPOSE(clBuildProgram, command(name, words))
INTERPOSE(clCreateKernelsInProgram, command(name, words))
INTERPOSE(clSetKernelArg, static_cast<unsigned>(b) == 0 ? command(name, words) : call(name, words))
INTERPOSE(clEnqueueNDRangeKernel, launch(name, words))
INTERPOSE(clEnqueueWriteBuffer, command(name, words, 8))
INTERPOSE(clEnqueueReadBuffer, command(name, words, 8))
INTERPOSE(clEnqueueWriteBufferRect, command(name, words, 13))
INTERPOSE(clEnqueueReadBufferRect, command(name, words, 13))
INTERPOSE(clEnqueueMarkerWithWaitList, command(name, words, 3))
INTERPOSE(clFlush, command(name, words))
INTERPOSE(clFinish, call(name, words) | (fails(name) ? control.error : 0))
INTERPOSE(clGetEventInfo, poll(name, words))
INTERPOSE(clGetPlatformInfo, inspect(name, words))
INTERPOSE(clGetDeviceInfo, inspect(name, words))
INTERPOSE(clRetainMemObject, refer_to_buffer(name, words, 1))
INTERPOSE(clReleaseMemObject, refer_to_buffer(name, words, -1))
INTERPOSE(clRetainEvent, counted(control.events, 1, call(name, words)))
INTERPOSE(clReleaseEvent, counted(control.events, -1, call(name, words)))

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
extern "C" void* __libc_malloc(size_t bytes);

EXPORTED void* malloc(size_t bytes) {
  dl_find_object caller{};
  if (control.function != nullptr && std::strcmp(control.function, "malloc") == 0 &&
      _dl_find_object(__builtin_return_address(0), &caller) == 0 &&
      std::strstr(caller.dlfo_link_map->l_name, "liboffblas_engine") != nullptr && fails("malloc")) {
    return nullptr;
  }
  return __libc_malloc(bytes);
}
#endif

// A full disk, as it shows when a file is completed.
EXPORTED int fsync(int /*descriptor*/) {
  errno = ENOSPC;
  return control.function != nullptr && std::strcmp(control.function, "fsync") == 0 ? -1 : 0;
}

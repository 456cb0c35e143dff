// A layer for OPENCL_LAYERS: the worker's OpenCL fails when it is told to, and counts the objects that are
// alive.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdint>
#include <map>
#include <tuple>

#include "test/stress/control.hpp"

namespace {

using Word = std::uintptr_t;
using Words = std::array<Word, 14>;  // Every argument here is a word, and no function takes more.

Control& control = *open_control();
cl_icd_dispatch drivers;

// One of OpenCL's functions.
struct Function {
  const char* name;
  Word (*next)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
};

#define FUNCTION(name) \
  Function { #name, reinterpret_cast < decltype(Function::next)>(reinterpret_cast <void*>(drivers.name)) }

constexpr Word compute_capability = 0x4000;  // Its major part, then its minor.
constexpr Word status_bytes = 8;             // Of a task.

template <class T>
T* pointer(Word word) {
  return reinterpret_cast<T*>(word);  // NOLINT(performance-no-int-to-ptr)
}

bool fails(const char* name) {
  if (control.function[0] == '\0' || std::strstr(name, control.function.data()) == nullptr) return false;
  const long number = ++control.calls;
  const auto is_chosen = [&] { return control.first <= number && number <= std::atomic_ref(control.last); };
  while (is_chosen() && control.error == 0) usleep(1000);
  if (is_chosen() && control.error > 0) {
    std::signal(static_cast<int>(control.error), SIG_DFL);
    std::raise(static_cast<int>(control.error));
  }
  return is_chosen();
}

Word call(Function function, const Words& words) { return std::apply(function.next, words); }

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
Word command(Function function, const Words& words, size_t event = 0) {
  return fails(function.name)
             ? control.error
             : expect(event > 0 ? words.at(event) : 0, objects().lasting_error, call(function, words));
}

// A kernel that fails as it runs does nothing, and OpenCL promises only that its own event says so.
Word launch(Function function, const Words& words) {
  if (control.poses_as_nvidia != 0 && words[8] != 0) std::abort();  // There, a launch is to have no event.
  if (control.launch_microseconds > 0) usleep(control.launch_microseconds);
  if (!fails("running a kernel")) return command(function, words, 8);
  if (control.poses_as_nvidia != 0) {
    objects().lasting_error = control.error;
    return 0;
  }
  return expect(words[8], control.error,
                call(FUNCTION(clEnqueueMarkerWithWaitList), {words[0], 0, 0, words[8]}));
}

// `error` is the position of the argument that takes the error.
Word create(Function function, const Words& words, size_t error) {
  if (!fails(function.name)) return call(function, words);
  *pointer<int>(words.at(error)) = static_cast<int>(control.error);
  return 0;
}

Word counted(std::atomic<long>& count, long change, Word result) {
  count += change;
  return result;
}

// Only the first poll that finds a command complete counts: how many others there are depends on timing.
Word poll(Function function, const Words& words) {
  const Word result = call(function, words);
  int& status = *pointer<int>(words[3]);
  if (status != 0) return result;
  const auto event = objects().awaited.extract(words[0]);
  if (event.empty()) return result;
  unsigned type = 0;
  call(function, {words[0], CL_EVENT_COMMAND_TYPE, sizeof type, reinterpret_cast<Word>(&type)});
  const bool is_download = type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_READ_BUFFER_RECT;
  status = fails(is_download ? "clGetEventInfo of a download" : function.name)
               ? static_cast<int>(control.error)
               : event.mapped();
  return result;
}

Word create_buffer(Function function, const Words& words) {
  const Word buffer = create(function, words, 4);
  if (buffer == 0) return 0;
  objects().buffers[buffer] = {static_cast<long>(words[2])};
  control.buffer_bytes += static_cast<long>(words[2]);
  return counted(control.buffers, 1, buffer);
}

// A driver may hold the contents of a ring elsewhere, and write them over it as it maps it. NVIDIA's does.
Word map_buffer(Function function, const Words& words) {
  const Word memory = create(function, words, 9);
  if (memory != 0 && control.overwrites_rings != 0) std::memset(pointer<void>(memory), -1, words[5]);
  return memory;
}

Word refer_to_buffer(Function function, const Words& words, int change) {
  if (Buffer& buffer = objects().buffers.at(words[0]); (buffer.references += change) == 0) {
    control.buffer_bytes -= buffer.bytes;
    --control.buffers;
    objects().buffers.erase(words[0]);
  }
  return call(function, words);
}

Word answer(const Words& words, const void* value, size_t bytes) {
  if (words[3] != 0) std::memcpy(pointer<void>(words[3]), value, bytes);
  if (words[4] != 0) *pointer<size_t>(words[4]) = bytes;
  return 0;
}

Word inspect(Function function, const Words& words) {
  const auto say = [&](const char* text) { return answer(words, text, std::strlen(text) + 1); };
  const Word query = static_cast<unsigned>(words[1]);
  if (control.name[0] != '\0' && query == CL_DEVICE_NAME) return say(control.name.data());
  if (control.driver[0] != '\0' && query == CL_DRIVER_VERSION) return say(control.driver.data());
  if (control.version[0] != '\0' && query == CL_DEVICE_VERSION) return say(control.version.data());
  if (control.uuid[0] != '\0' && query == CL_DEVICE_UUID_KHR)
    return answer(words, control.uuid.data(), CL_UUID_SIZE_KHR);
  if (control.poses_as_nvidia == 0) return call(function, words);
  if (query == CL_PLATFORM_NAME) return say("NVIDIA CUDA");
  if (query == CL_DEVICE_EXTENSIONS) return say("cl_khr_fp64 cl_nv_device_attribute_query");
  const unsigned zero = 0;
  return query - compute_capability < 2 ? answer(words, &zero, sizeof zero) : call(function, words);
}

// A task's status says that its panel has stalled.
Word download(Function function, Words words) {
  if (words[4] != status_bytes || std::strcmp(control.function.data(), "a panel") != 0 || !fails("a panel"))
    return command(function, words, 8);
  words[2] = CL_TRUE;
  const Word result = command(function, words, 8);
  pointer<int>(words[5])[1] = 1;
  return result;
}

Word create_from_source(Function function, Words words) {
  std::string source = *pointer<const char*>(words[2]);
  if (const size_t at = source.find(control.sound_code.data()); at != std::string::npos)
    source.replace(at, std::strlen(control.sound_code.data()), control.unsound_code.data());
  const char* text = source.c_str();
  words[2] = reinterpret_cast<Word>(&text);
  words[3] = 0;
  if (control.source[0] == '\0') return create(function, words, 4);
  return std::strstr(text, control.source.data()) != nullptr ? create(function, words, 4)
                                                             : call(function, words);
}

// The disk is full from just before the first kernel would go to the cache.
Word describe_program(Function function, const Words& words) {
  const rlimit nothing{};
  if (std::strcmp(control.function.data(), "the disk") != 0 ||
      static_cast<unsigned>(words[1]) != CL_PROGRAM_BINARIES)
    return call(function, words);
  const Word result = call(function, words);
  setrlimit(RLIMIT_FSIZE, &nothing);
  return result;
}

#define INTERPOSE(name, ...)                                                                              \
  table.name = reinterpret_cast<decltype(table.name)>(                                                    \
      reinterpret_cast<void*>(+[](Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, \
                                  Word j, Word k, Word l, Word m, Word n) -> Word {                       \
        const Words words{a, b, c, d, e, f, g, h, i, j, k, l, m, n};                                      \
        const Function function = FUNCTION(name);                                                         \
        return __VA_ARGS__;                                                                               \
      }))

void interpose(cl_icd_dispatch& table) {
  INTERPOSE(clCreateContext, create(function, words, 5));
  INTERPOSE(clCreateCommandQueue, create(function, words, 3));
  INTERPOSE(clCreateProgramWithSource, create_from_source(function, words));
  INTERPOSE(clCreateProgramWithBinary, create(function, words, 6));
  INTERPOSE(clCreateBuffer, create_buffer(function, words));
  INTERPOSE(clEnqueueMapBuffer, map_buffer(function, words));
  INTERPOSE(clBuildProgram, command(function, words));
  INTERPOSE(clCreateKernelsInProgram, command(function, words));
  INTERPOSE(clSetKernelArg, static_cast<unsigned>(b) == 0 ? command(function, words) : call(function, words));
  INTERPOSE(clEnqueueNDRangeKernel, launch(function, words));
  INTERPOSE(clEnqueueWriteBuffer, command(function, words, 8));
  INTERPOSE(clEnqueueReadBuffer, download(function, words));
  INTERPOSE(clEnqueueWriteBufferRect, command(function, words, 13));
  INTERPOSE(clEnqueueReadBufferRect, command(function, words, 13));
  INTERPOSE(clEnqueueMarkerWithWaitList, command(function, words, 3));
  INTERPOSE(clFlush, command(function, words));
  INTERPOSE(clFinish, call(function, words) | (fails(function.name) ? control.error : 0));
  INTERPOSE(clGetEventInfo, poll(function, words));
  INTERPOSE(clGetPlatformInfo, inspect(function, words));
  INTERPOSE(clGetDeviceInfo, inspect(function, words));
  INTERPOSE(clRetainMemObject, refer_to_buffer(function, words, 1));
  INTERPOSE(clReleaseMemObject, refer_to_buffer(function, words, -1));
  INTERPOSE(clRetainEvent, counted(control.events, 1, call(function, words)));
  INTERPOSE(clReleaseEvent, counted(control.events, -1, call(function, words)));
  INTERPOSE(clGetProgramInfo, describe_program(function, words));
}

}  // namespace

[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info query, size_t /*room*/, void* value,
                                                     size_t* bytes) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (query != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  answer({0, 0, 0, reinterpret_cast<Word>(value), reinterpret_cast<Word>(bytes)}, &version, sizeof version);
  return CL_SUCCESS;
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* next,
                                                  cl_uint* own_count, const cl_icd_dispatch** own) {
  static cl_icd_dispatch table;
  std::memcpy(&drivers, next, std::min(count * sizeof(void*), sizeof drivers));
  table = drivers;
  interpose(table);
  *own_count = sizeof table / sizeof(void*);
  *own = &table;
  control.buffers = control.buffer_bytes = control.events = 0;
  control.worker = getpid();
  ++control.workers;
  return CL_SUCCESS;
}

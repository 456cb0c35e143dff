// A loop is replaced once, and never put back: another thread may be inside it. Nothing is built against
// Python, so its functions are looked up by name.
#include "netlib_api/numpy/takeover.hpp"

#include <dlfcn.h>

#include <cstring>
#include <utility>

#include "netlib_api/dispatch.hpp"
#include "netlib_api/loaded_object.hpp"
#include "netlib_api/numpy/loops.hpp"

namespace offblas {
namespace numpy {
namespace {

struct Object;

template <class Function>
struct Imported {
  explicit Imported(const char* name) : call(reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name))) {}
  Function* call;
};

// All are in CPython's stable ABI.
struct Python {
  bool is_there() const {
    return add_pending_call.call && is_initialised.call && modules.call && item.call && attribute.call &&
           type_of.call && capsule.call && text.call && release.call && clear_error.call;
  }

  Imported<int(int (*)(void*), void*)> add_pending_call{"Py_AddPendingCall"};
  Imported<int()> is_initialised{"Py_IsInitialized"};
  Imported<Object*()> modules{"PyImport_GetModuleDict"};
  Imported<Object*(Object*, const char*)> item{"PyDict_GetItemString"};
  Imported<Object*(Object*, const char*)> attribute{"PyObject_GetAttrString"};
  Imported<Object*(Object*)> type_of{"PyObject_Type"};
  Imported<void**(Object*, const char*)> capsule{"PyCapsule_GetPointer"};
  Imported<const char*(Object*, Index*)> text{"PyUnicode_AsUTF8AndSize"};
  Imported<void(Object*)> release{"Py_DecRef"};
  Imported<void()> clear_error{"PyErr_Clear"};
};

// Null if there is none. It leaves no exception behind.
class Attribute {
 public:
  Attribute(const Python& python, Object* owner, const char* name)
      : python_(python), object_(owner != nullptr ? python.attribute.call(owner, name) : nullptr) {
    python.clear_error.call();
  }
  Attribute(const Attribute&) = delete;
  Attribute& operator=(const Attribute&) = delete;

  ~Attribute() {
    python_.clear_error.call();
    python_.release.call(object_);
  }

  Object* get() const { return object_; }
  void** as_capsule() const { return object_ != nullptr ? python_.capsule.call(object_, nullptr) : nullptr; }
  const char* as_text() const { return object_ != nullptr ? python_.text.call(object_, nullptr) : nullptr; }

 private:
  const Python& python_;
  Object* object_;
};

enum class Stage : std::uint8_t { waiting, asked, over };

constinit std::atomic<Stage> stage = Stage::waiting;
constinit std::atomic<const char*> surprise = nullptr;

void tell_the_report() {
  const char* obstacle =
      settings_now().numpy == NumpyMode::automatic ? surprise.load() : "OFFBLAS_NUMPY is off";
  if (Record* record = obstacle != nullptr ? this_record() : this_process().record.load())
    record->numpy_obstacle = obstacle;
}

// Spaces mean nothing in one.
bool is_same_signature(const char* given, std::string_view expected) {
  for (; given != nullptr && *given != '\0'; ++given) {
    if (*given == ' ') continue;
    if (!expected.starts_with(*given)) return false;
    expected.remove_prefix(1);
  }
  return given != nullptr && expected.empty();
}

int type_number(Element element) {
  constexpr std::array numbers{11, 12, 14, 15};
  return element == Element::i32 ? 5
                                 : numbers[std::ranges::find(loop_elements, element) - loop_elements.begin()];
}

// Returns whether the gufunc has that loop.
bool replace(void** ufunc_api, Object* ufunc, size_t number) {
  constexpr size_t replace_loop_by_signature = 30;
  const Gufunc& gufunc = gufunc_of(number);
  const Element element = loop_elements[number % loop_elements.size()];
  Replacement& loop = replacement(number);
  loop.signature = Signature(gufunc.signature.data());
  std::array<int, most_operands> types{};
  for (int operand = 0; operand < loop.signature.operand_count; ++operand) {
    const char letter = gufunc.elements[operand];
    Element& own = loop.signature.operands[operand].element;
    own = letter == 'T'   ? element
          : letter == 'R' ? real_part_of(element)
          : letter == 'C' ? complex_form_of(element)
                          : Element::i32;
    types[operand] = type_number(own);
  }
  std::ranges::copy(routine_names[static_cast<size_t>(gufunc.routine)], loop.symbol.routine.begin());
  loop.symbol.interface = Interface::numpy;
  loop.symbol.least_flops = least_offered_flops();
  using Replace = int(Object*, Loop*, const int*, Loop**);
  return reinterpret_cast<Replace*>(ufunc_api[replace_loop_by_signature])(ufunc, our_loop(number),
                                                                          types.data(), &loop.own) == 0;
}

// Returns what was not as expected, or null.
const char* replace_all(const Python& python, Object* core, Object* linalg) {
  void** array_api = Attribute(python, core, "_ARRAY_API").as_capsule();
  void** ufunc_api = Attribute(python, core, "_UFUNC_API").as_capsule();
  const unsigned abi = array_api != nullptr ? reinterpret_cast<unsigned (*)()>(array_api[0])() : 0;
  if (ufunc_api == nullptr || (abi != 0x01000009 && abi != 0x02000000))
    return "this NumPy has neither the C interface of version 1 nor that of version 2";

  std::array<bool, routine_names.size()> is_taken{};
  bool has_a_stranger = false;
  for (size_t first = 0; first < loop_count; first += loop_elements.size()) {
    const Gufunc& gufunc = gufunc_of(first);
    const Attribute ufunc(python, gufunc.routine == Routine::matmul ? core : linalg, gufunc.name.data());
    if (ufunc.get() == nullptr) continue;
    Object* type = python.type_of.call(ufunc.get());
    python.release.call(type);
    if (type != ufunc_api[0] ||
        !is_same_signature(Attribute(python, ufunc.get(), "signature").as_text(), gufunc.signature.data())) {
      has_a_stranger = true;
      continue;
    }
    for (size_t number = first; number < first + loop_elements.size(); ++number)
      is_taken[static_cast<size_t>(gufunc.routine)] |= replace(ufunc_api, ufunc.get(), number);
  }
  return has_a_stranger || std::ranges::count(is_taken, false) > 0
             ? "some of them are not as expected in this NumPy"
             : nullptr;
}

// Python calls this on its main thread, between two instructions.
int take_loops(void* /*unused*/) {
  const Python python;
  Object* modules = python.modules.call();
  Object* core = python.item.call(modules, "numpy._core._multiarray_umath");
  if (core == nullptr) core = python.item.call(modules, "numpy.core._multiarray_umath");
  Object* linalg = python.item.call(modules, "numpy.linalg._umath_linalg");
  const bool is_imported = core != nullptr && linalg != nullptr;
  surprise =
      is_imported ? replace_all(python, core, linalg) : "NumPy's modules are not where they were expected";
  stage = is_imported ? Stage::over : Stage::waiting;
  tell_the_report();
  return 0;
}

void ask_for_a_turn() {
  Stage expected = Stage::waiting;
  if (settings_now().numpy == NumpyMode::automatic && settings_now().mode != Mode::cpu &&
      stage.compare_exchange_strong(expected, Stage::asked)) {
    const Python python;
    if (python.is_there() && python.is_initialised.call() != 0 &&
        python.add_pending_call.call(take_loops, nullptr) == 0)
      return;
    surprise = "this Python is not a CPython that offblas can reach";
    stage = Stage::waiting;
    dlerror();  // The program must not find our searches there.
  }
  tell_the_report();
}

bool is_numpys_core(const char* path) {
  return path != nullptr && std::strstr(path, "/_multiarray_umath.") != nullptr;
}

}  // namespace
}  // namespace numpy

void watch_for_numpy(const void* caller) {
  const char* path = numpy::stage == numpy::Stage::waiting ? path_at(caller) : nullptr;
  if (path != nullptr && numpy::is_numpys_core(path)) numpy::ask_for_a_turn();
}

void review_numpy() {
  for (size_t loop = 0; loop < numpy::loop_count; ++loop)
    numpy::replacement(loop).symbol.least_flops = least_offered_flops();
  if (for_each_object([](const dl_phdr_info& each) { return numpy::is_numpys_core(each.dlpi_name); }))
    numpy::ask_for_a_turn();
}

}  // namespace offblas

// Marshalling a Call.
#include "test/routines/call.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <deque>
#include <sstream>

#include "core/untyped.hpp"
#include "core/view.hpp"
#include "test/guarded_call.hpp"

namespace offblas::test {
namespace {

class GuardedArray {
 public:
  explicit GuardedArray(Array& array)
      : array_(array),
        size_(size_of(array.element)),
        mapped_bytes_(round_up(std::ssize(array.values) * size_, getpagesize()) + getpagesize()),
        mapping_(static_cast<std::byte*>(
            mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    std::byte* guard = mapping_ + mapped_bytes_ - getpagesize();
    mprotect(guard, getpagesize(), PROT_NONE);
    data_ = guard - std::ssize(array.values) * size_;
    for (Index i = 0; i < std::ssize(array.values); ++i)
      store(data_ + i * size_, array.element, array.values[i]);
    before_.assign(data_, guard);
  }

  GuardedArray(const GuardedArray&) = delete;
  GuardedArray& operator=(const GuardedArray&) = delete;
  ~GuardedArray() { munmap(mapping_, mapped_bytes_); }

  std::byte* data() const { return data_; }

  void read_back() {
    for (Index i = 0; i < std::ssize(array_.values); ++i) {
      ASSERT_TRUE(array_.writable[i] || std::memcmp(data_ + i * size_, &before_[i * size_], size_) == 0)
          << "element " << i << " was written, and must not be";
      array_.values[i] = load(data_ + i * size_, array_.element);
    }
  }

 private:
  Array& array_;
  Index size_;
  Index mapped_bytes_;
  std::byte* mapping_;
  std::byte* data_;
  std::vector<std::byte> before_;
};

// On 64-bit Linux, integer and floating-point arguments are placed independently of each other, so one
// signature with enough of both calls any function.
struct Frame {
  template <class Result>
  Result call(void* function) {
    words.resize(20);
    reals.resize(2);
    return [&]<size_t... i>(std::index_sequence<i...>) {
      return reinterpret_cast<Result (*)(double, double, decltype(i)...)>(function)(reals[0], reals[1],
                                                                                    words[i]...);
    }
    (std::make_index_sequence<20>());
  }

  void add_pointer(const void* pointer) { words.push_back(reinterpret_cast<size_t>(pointer)); }

  std::vector<size_t> words;
  std::vector<double> reals;
};

Complex64 result_of(Frame& frame, void* function, Returns returns, Interface interface) {
  if (interface == Interface::cblas_sub) {
    std::array<std::byte, 16> place{};
    frame.add_pointer(place.data());
    frame.call<void>(function);
    return load(place.data(), returns == Returns::complex32 ? Element::c32 : Element::c64);
  }
  switch (returns) {
    case Returns::position: return frame.call<int>(function);
    case Returns::real32: return frame.call<float>(function);
    case Returns::real64: return frame.call<double>(function);
    case Returns::complex32: return frame.call<Complex32>(function);
    case Returns::complex64: return frame.call<Complex64>(function);
    case Returns::nothing: break;
  }
  frame.call<void>(function);
  return 0;
}

}  // namespace

Complex64 rounded(Complex64 value, Element element) {
  std::array<std::byte, 16> place{};
  store(place.data(), element, value);
  return load(place.data(), element);
}

std::string describe(const Call& call) {
  std::ostringstream text;
  text << (call.in_c ? "cblas_" : "") << call.routine;
  for (const Argument& argument : call.arguments) {
    if (const auto* letter = std::get_if<Letter>(&argument)) text << ' ' << letter->letter;
    if (const auto* integer = std::get_if<Index>(&argument)) text << ' ' << *integer;
    if (const auto* scalar = std::get_if<Scalar>(&argument)) text << ' ' << scalar->value;
    if (const auto* array = std::get_if<Array>(&argument)) text << " [" << array->values.size() << ']';
  }
  return text.str();
}

void perform(Call& call, void* library, Flavour flavour) {
  const bool complex_result = call.returns >= Returns::complex32;
  const Interface interface = !call.in_c       ? Interface::fortran
                              : complex_result ? Interface::cblas_sub
                                               : Interface::cblas;
  const SymbolName name = symbol_name(call.routine.c_str(), interface, flavour);
  void* function = dlsym(library, name.data());
  ASSERT_NE(function, nullptr) << name.data();

  Frame frame;
  std::deque<GuardedArray> arrays;
  std::deque<std::array<size_t, 2>> cells;
  for (Argument& argument : call.arguments) {
    auto& cell = cells.emplace_back();
    bool by_value = call.in_c;
    const auto add_pointer = [&, number = cells.size() - 1](const void* pointer) {
      call.unmapped.contains(number) ? frame.words.push_back(unmapped_address(number))
                                     : frame.add_pointer(pointer);
    };
    if (auto* array = std::get_if<Array>(&argument)) {
      add_pointer(arrays.emplace_back(*array).data());
      continue;
    }
    if (const auto* letter = std::get_if<Letter>(&argument))
      cell[0] = call.in_c ? letter->code : letter->letter;
    if (const auto* integer = std::get_if<Index>(&argument)) {
      // Whatever lies beside a 32-bit integer must not be read.
      cell[0] =
          has_wide_integers(flavour) ? *integer : 0x5a5a5a5a00000000 | static_cast<std::uint32_t>(*integer);
    }
    if (const auto* scalar = std::get_if<Scalar>(&argument)) {
      store(reinterpret_cast<std::byte*>(cell.data()), scalar->element, scalar->value);
      by_value = by_value && !is_complex(scalar->element);
      if (by_value && !is_narrow(scalar->element)) {
        frame.reals.push_back(std::bit_cast<double>(cell[0]));
        continue;
      }
    }
    by_value ? frame.words.push_back(cell[0]) : add_pointer(cell.data());
  }

  const auto make = [&] { call.result = result_of(frame, function, call.returns, interface); };
  call.unmapped.empty() ? make() : void(call.has_faulted = !survives(make));
  for (GuardedArray& array : arrays) array.read_back();
}

}  // namespace offblas::test

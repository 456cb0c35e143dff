// More local memory than NVIDIA's OpenCL offers. The array is declared small, with the size that it wants in
// its name, and driver/opencl/grown_memory.cpp mends the declaration in the compiled code.

#define GROWN_MEMORY(pointer, type, bytes)                                        \
  uint pointer##_address;                                                         \
  asm volatile(".shared .align 128 .b8 grown_to_%1[16]; mov.u32 %0, grown_to_%1;" \
               : "=r"(pointer##_address)                                          \
               : "n"(bytes));                                                     \
  local type* pointer = (local type*)(size_t)pointer##_address

// A program with such an array has this kernel, which counts the work-items that find all of theirs intact.
#define CHECK_OF_GROWN_MEMORY(bytes)                                                                  \
  KERNEL(256) check_grown_memory(global int* intact) {                                                \
    GROWN_MEMORY(words, int, bytes);                                                                  \
    const int last = (bytes) / 4 - 1;                                                                 \
    for (int at = get_local_id(0); at <= last; at += 256) words[at] = at;                             \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                     \
    bool is_intact = true;                                                                            \
    for (int at = get_local_id(0); at <= last; at += 256) is_intact &= words[last - at] == last - at; \
    atomic_add(intact, is_intact);                                                                    \
  }

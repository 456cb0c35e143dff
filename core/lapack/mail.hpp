// The mailbox of kernels/mail.cl.
#pragma once

#include "core/lapack/algorithm.hpp"

namespace offblas {

inline Index mail_bytes(Element element, Index rows, Index slots) {
  return 2 * rows * slots * size_of(element);
}

// With no letter in it.
inline BufferId empty_mail(Queue& queue, Kernels& kernels, Index bytes) {
  const BufferId mail = queue.scratch(Scratch::partials, bytes);
  const Index words = bytes / Index{sizeof(std::uint64_t)};
  queue.launch_items(kernels["clear_mail"], words, mail, words);
  return mail;
}

}  // namespace offblas

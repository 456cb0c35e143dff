// Addressing a replica, uploading to it, and comparing it with its original.
#include "host_cache/resident/replica.hpp"

#include <cstring>
#include <utility>

#include "host_cache/extent.hpp"

namespace offblas {
namespace {

constexpr Index sample_count = 256;
constexpr Index carrier_bytes = size_of(Element::f16);
constexpr Index compared_at_once = 4 << 20;

}  // namespace

Replica::Replica(Range bytes, BufferPool& pool)
    : bytes_(bytes),
      layout_(column_major(bytes_at(bytes.begin), Element::f16, bytes.size() / carrier_bytes, 1, 0)),
      lease_(pool.lend(layout_.bytes())) {
  for (Index number = 0; number < sample_count; ++number)
    samples_.push_back({sample_address(inner_pages(bytes), number, sample_count)});
}

View Replica::on_device(View view) const {
  Storage& storage = view.storage;
  storage.offset += (address_of(storage.memory) - bytes_.begin) / size_of(storage.element);
  storage.memory = lease_->buffer();
  return view;
}

void Replica::refresh(Range part) {
  if (part.empty()) return;
  uploads_.push_back(part);
  for (auto sample = std::ranges::lower_bound(samples_, part.begin, {}, &Sample::address);
       sample != samples_.end() && sample->address < part.end; ++sample) {
    sample->word = word_at(sample->address);
  }
}

std::vector<Piece> Replica::take_uploads(Index chunk_bytes) {
  std::vector<Piece> pieces;
  for (const Range& part : std::exchange(uploads_, {})) {
    const Index end = (part.end - bytes_.begin) / carrier_bytes;
    for (Index first = (part.begin - bytes_.begin) / carrier_bytes; first < end;
         first += chunk_bytes / carrier_bytes)
      pieces.push_back(
          {&layout_, lease_->buffer(), {0, 1}, {first, std::min(first + chunk_bytes / carrier_bytes, end)}});
  }
  return pieces;
}

std::vector<Index> Replica::sampled_differences(Range part) const {
  std::vector<Index> found;
  for (const Sample& sample : samples_) {
    if (covers(part, {sample.address, sample.address + 8}) && word_at(sample.address) != sample.word)
      found.push_back(sample.address);
  }
  return found;
}

std::vector<Index> Replica::all_differences(Range part, const cl::CommandQueue& queue) const {
  std::vector<Index> found;
  std::vector<std::byte> copy(compared_at_once);
  const Index page = getpagesize();
  for (Index first = part.begin; first < part.end; first += compared_at_once) {
    const Index size = std::min(compared_at_once, part.end - first);
    queue.enqueueReadBuffer(lease_->buffer, CL_TRUE, first - bytes_.begin, size, copy.data());
    for (Index at = 0; at < size; at += page) {
      const auto awaits_upload = [&](Range marked) { return meet(marked, {first + at, first + at + 1}); };
      if (std::ranges::none_of(uploads_, awaits_upload) &&
          std::memcmp(&copy[at], bytes_at(first + at), std::min(page, size - at)) != 0)
        found.push_back(first + at);
    }
  }
  return found;
}

}  // namespace offblas

// Addressing a replica, uploading to it, and comparing it with its original.
#include "host_cache/resident/replica.hpp"

#include <cstring>
#include <utility>

#include "host_cache/extent.hpp"

namespace offblas {
namespace {

constexpr Index sample_count = 256;
constexpr Index carrier_bytes = size_of(Element::f16);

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
  storage.memory = nullptr;
  storage.buffer = lease_->buffer.id();
  return view;
}

void Replica::mark_for_upload(Range part) {
  if (!part.empty()) uploads_.push_back(part);
}

void Replica::sample(Range part, const Pattern& operand) {
  for (auto sample = std::ranges::lower_bound(samples_, part.begin, {}, &Sample::address);
       sample != samples_.end() && sample->address < part.end; ++sample) {
    const Index end_of_page = outer_pages({sample->address, sample->address + 1}).end;
    sample->word = operand.first_word({sample->address, std::min(part.end, end_of_page)});
    sample->value = value_of(sample->word);
  }
}

std::vector<Piece> Replica::take_uploads(Index chunk_bytes) {
  std::vector<Piece> pieces;
  for (const Range& part : std::exchange(uploads_, {})) {
    const Index end = (part.end - bytes_.begin) / carrier_bytes;
    for (Index first = (part.begin - bytes_.begin) / carrier_bytes; first < end;
         first += chunk_bytes / carrier_bytes)
      pieces.push_back({&layout_,
                        lease_->buffer.id(),
                        {0, 1},
                        {first, std::min(first + chunk_bytes / carrier_bytes, end)}});
  }
  return pieces;
}

std::vector<Index> Replica::sampled_differences(Range part, const Pattern& operand) const {
  std::vector<Index> found;
  for (const Sample& sample : samples_) {
    if (!sample.word.empty() && covers(part, sample.word) && operand.first_word(sample.word) == sample.word &&
        value_of(sample.word) != sample.value)
      found.push_back(sample.word.begin);
  }
  return found;
}

std::vector<Index> Replica::all_differences(Range part, const Pattern& operand, Channel& down) const {
  std::vector<Index> found;
  const Index compared_at_once = down.usual_bytes();
  const Index page = getpagesize();
  for (Index first = part.begin; first < part.end; first += compared_at_once) {
    const Index size = std::min(compared_at_once, part.end - first);
    const std::byte* copy = down.fetch(lease_->buffer.id(), first - bytes_.begin, size);
    operand.for_each_run({first, first + size}, [&](Range run) {
      for (Index at = run.begin, end = 0; at < run.end; at = end) {
        end = std::min(run.end, round_up(at + 1, page));
        const auto awaits_upload = [&](Range marked) { return meet(marked, {at, end}); };
        if (std::ranges::none_of(uploads_, awaits_upload) &&
            std::memcmp(&copy[at - first], bytes_at(at), end - at) != 0)
          found.push_back(at);
      }
      return true;
    });
  }
  return found;
}

}  // namespace offblas

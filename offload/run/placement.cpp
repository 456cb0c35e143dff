// Proving what is resident, and making room for the rest.
#include "offload/run/placement.hpp"

#include <numeric>

#include "core/blas/routines.hpp"

namespace offblas {

Footprint::Footprint(const std::vector<Operand>& operands) {
  size_t outputs = 0;  // They come first.
  for (const auto& [view, access] : operands) {
    size_t index = access.writes ? layouts.size() : outputs;
    while (index < layouts.size() && !layouts[index].absorb(view)) ++index;
    if (index == layouts.size()) layouts.emplace_back(view);
    if (access.writes) ++outputs;
    layout_of_operand.push_back(index);
  }
}

std::optional<Index> Footprint::bytes(Index buffer_bytes) const {
  Index total = 0;
  for (const ImageLayout& layout : layouts) {
    const Index allotted = BufferPool::allotment(layout.bytes());
    if (allotted > buffer_bytes) return {};
    total += allotted;
  }
  return total;
}

Placement::Placement(std::vector<Operand> operands, const Residency& residency, BufferPool& pool,
                     Residents& residents, Channel& down, Index buffer_bytes, Index extra_bytes)
    : operands_(std::move(operands)), footprint_(operands_), replicas_(operands_.size()) {
  for (const auto& [view, access] : operands_) {
    if (access.writes) residents.forget(extent_of(view));
  }
  const Index spare = pool.capacity() - extra_bytes - image_bytes();
  for (const Input& input : residency.inputs) {
    if (!input.admit) continue;
    // A replica takes the place of an image, and may be larger by the gaps between its columns.
    const Index most_bytes = spare + BufferPool::allotment(static_cast<Index>(input.bytes));
    residents.admit(input.operand, std::min(most_bytes, buffer_bytes), residency.callers_stack);
  }
  Inputs proved = residency.inputs;
  proved.remove_if([&](const Input& input) { return !residents.prove(input.operand, down); });

  // The call's own entries are the last to go.
  do {
    for (size_t operand = 0; operand < operands_.size(); ++operand) {
      const View& view = operands_[operand].view;
      const bool is_proved = !operands_[operand].access.writes && !extent_of(view).empty() &&
                             std::ranges::count(proved, Pattern(view), &Input::operand) > 0;
      replicas_[operand] = is_proved ? residents.find(view) : nullptr;
    }
  } while (residents.device_bytes() + image_bytes() + extra_bytes > pool.capacity() &&
           residents.evict_oldest());

  for (size_t operand = 0; operand < operands_.size(); ++operand) {
    const size_t layout = footprint_.layout_of_operand[operand];
    if (needs_image(operand)) images_.try_emplace(layout, footprint_.layouts[layout], pool);
  }
}

bool Placement::needs_image(size_t operand) const {
  return replicas_[operand] == nullptr || operands_[operand].view.storage.growth != 0;
}

Index Placement::image_bytes() const {
  std::vector<Index> bytes(footprint_.layouts.size());
  for (size_t operand = 0; operand < operands_.size(); ++operand) {
    const size_t layout = footprint_.layout_of_operand[operand];
    if (needs_image(operand)) bytes[layout] = BufferPool::allotment(footprint_.layouts[layout].bytes());
  }
  return std::accumulate(bytes.begin(), bytes.end(), Index{0});
}

void Placement::unpack(Queue& queue) const {
  for (size_t operand = 0; operand < operands_.size(); ++operand) {
    const View& view = operands_[operand].view;
    if (replicas_[operand] != nullptr && needs_image(operand))
      offblas::unpack(queue, replicas_[operand]->on_device(view).storage, image(operand).on_device(view));
  }
}

View Placement::on_device(size_t operand, const View& view) const {
  return needs_image(operand) ? image(operand).on_device(view) : replicas_[operand]->on_device(view);
}

std::vector<Piece> Placement::claim(size_t operand, const View& view, Index chunk_bytes) {
  if (replicas_[operand] != nullptr) return {};
  return images_.at(footprint_.layout_of_operand[operand]).claim(view, chunk_bytes);
}

}  // namespace offblas

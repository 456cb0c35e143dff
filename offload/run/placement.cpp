// Proving what is resident, and making room for the rest.
#include "offload/run/placement.hpp"

#include <numeric>

#include "core/blas/routines.hpp"

namespace offblas {

Footprint::Footprint(const std::vector<Operand>& operands) {
  size_t outputs = 0;  // They come first.
  std::optional<size_t> largest;
  for (const auto& [view, access] : operands) {
    size_t index = access.writes ? layouts.size() : outputs;
    while (index < layouts.size() && !layouts[index].absorb(view)) ++index;
    const bool is_new = index == layouts.size();
    if (is_new) {
      layouts.emplace_back(view);
      buffer_of_layout.push_back(index);
    }
    if (access.writes) ++outputs;
    if (access.writes && !access.reads && (!largest || layouts[index].bytes() > layouts[*largest].bytes()))
      largest = index;
    buffer_of_layout[index] = access.is_read_first && is_new ? largest.value_or(index) : index;
    layout_of_operand.push_back(index);
  }
}

std::vector<Index> Footprint::allotments(const std::function<bool(size_t)>& needs_image) const {
  std::vector<Index> bytes(layouts.size());
  for (size_t operand = 0; operand < layout_of_operand.size(); ++operand) {
    const size_t layout = layout_of_operand[operand];
    Index& own = bytes[buffer_of_layout[layout]];
    if (needs_image(operand)) own = std::max(own, BufferPool::allotment(layouts[layout].bytes()));
  }
  return bytes;
}

std::optional<Index> Footprint::bytes(Index buffer_bytes) const {
  const std::vector<Index> each = allotments([](size_t) { return true; });
  if (std::ranges::any_of(each, [&](Index bytes) { return bytes > buffer_bytes; })) return {};
  return std::reduce(each.begin(), each.end());
}

Placement::Placement(std::vector<Operand> operands, const Residency& residency, BufferPool& pool,
                     Residents& residents, Channel& down, Index buffer_bytes, Index extra_bytes,
                     std::unique_ptr<Placement> before)
    : operands_(std::move(operands)),
      footprint_(operands_),
      replicas_(operands_.size()),
      buffers_(footprint_.layouts.size()) {
  if (before != nullptr) take_images(*std::exchange(before, nullptr));
  for (const auto& [view, access] : operands_) {
    if (access.writes) residents.forget(extent_of(view));
  }
  const Index spare = pool.capacity() - extra_bytes - image_bytes();
  const bool shares = std::ranges::any_of(operands_, &Access::is_read_first, &Operand::access);
  for (const Input& input : residency.inputs) {
    if (!input.admit) continue;
    // A replica takes the place of an image that has its own buffer, and may be larger by the gaps between
    // its columns.
    const Index most_bytes = spare + (shares ? 0 : BufferPool::allotment(static_cast<Index>(input.bytes)));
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

  const std::vector<Index> bytes = allotments();
  for (size_t operand = 0; operand < operands_.size(); ++operand) {
    if (!needs_image(operand)) continue;
    const size_t layout = footprint_.layout_of_operand[operand];
    const size_t buffer = footprint_.buffer_of_layout[layout];
    if (!buffers_[buffer]) buffers_[buffer] = pool.lend(bytes[buffer]);
    images_.try_emplace(layout, footprint_.layouts[layout], buffers_[buffer]->buffer.id());
  }
}

void Placement::take_images(Placement& before) {
  for (size_t layout = 0; layout < footprint_.layouts.size(); ++layout) {
    const size_t same = std::ranges::find(before.footprint_.layouts, footprint_.layouts[layout]) -
                        before.footprint_.layouts.begin();
    if (auto image = before.images_.extract(same)) {
      images_.try_emplace(layout, std::move(image.mapped()));
      buffers_[layout] = std::move(before.buffers_[same]);
    }
  }
}

void Placement::drop_outputs() {
  for (size_t operand = 0; operand < operands_.size(); ++operand) {
    if (operands_[operand].access.writes) images_.erase(footprint_.layout_of_operand[operand]);
  }
}

bool Placement::needs_image(size_t operand) const {
  return replicas_[operand] == nullptr || operands_[operand].view.storage.growth != 0;
}

std::vector<Index> Placement::allotments() const {
  return footprint_.allotments([this](size_t operand) { return needs_image(operand); });
}

Index Placement::image_bytes() const {
  const std::vector<Index> bytes = allotments();
  return std::reduce(bytes.begin(), bytes.end());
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

#include "network_batch.hpp"

#include "batch_ops.hpp"
#include "core/bands.hpp"
#include "core/for_each.hpp"
#include "core/workspace.hpp"
#include "detector/models.hpp"
#include "detector/pixel_network.hpp"

namespace damascene::detail {
namespace {

/// Returns the views as one, if they lie evenly spaced in `memory`, and else an empty view.
template <class T, std::size_t Rank>
View<T, Rank + 1> stacked(const std::vector<View<T, Rank>>& views, Memory memory) {
  const auto address = [&](Index index) { return reinterpret_cast<Index>(views[index].data()); };
  const Index count = std::ssize(views), step = count > 1 ? address(1) - address(0) : 0;
  for (Index index = 0; index < count; ++index) {
    if (views[index].memory() != memory || views[index].strides() != views[0].strides() ||
        address(index) != address(0) + index * step)
      return {};
  }
  const View<T, Rank + 1> one = as_stack(views[0]);
  Shape<Rank + 1> shape = one.shape(), strides = one.strides();
  shape[0] = count;
  strides[0] = step / Index{sizeof(T)};
  return {one.data(), shape, strides, memory};
}

/// A `BatchMap` is one map of all images. Kernels write the caller's own memory where they can.
class BatchMap : public View<float, 3> {
 public:
  BatchMap(Context& context, const std::vector<Maps>& maps, View<float, 2> Maps::*member) {
    if (!wanted(maps[0].*member)) return;
    for (const Maps& one : maps) targets_.push_back(one.*member);
    View::operator=(stacked(targets_, context.memory()));
    if (!empty()) return;
    staged_ = {context, {std::ssize(maps), targets_[0].shape(0), targets_[0].shape(1)}};
    View::operator=(staged_);
  }

  void deliver(Context& context, StageTimer& timer) const {
    if (!staged_.empty()) timer.begin("download");
    for (Index image = 0; image < staged_.shape(0); ++image)
      copy(context, staged_[image], targets_[image]);
  }

 private:
  std::vector<View<float, 2>> targets_;
  Array<float, 3> staged_;
};

auto kind_of(const Prepared& image, const Maps& maps) {
  return std::tuple(shape_of(image.samples()), image.pixels.index(), image.is_rescaled,
                    wanted(maps.thin), wanted(maps.unthinned), wanted(maps.soft));
}

}  // namespace

bool NetworkBatch::add(const Prepared& image, const Maps& maps, Index coming) {
  if (!model_.as<PixelNetwork>()->graph->is_local()) return false;
  if (empty()) room_ = room_for(coming, shape_of(image.samples()));
  if (std::ssize(images_) == room_ ||
      (!empty() && kind_of(image, maps) != kind_of(images_[0], maps_[0])))
    return false;
  images_.push_back(image);
  maps_.push_back(maps);
  return true;
}

void NetworkBatch::clear() {
  images_.clear();
  maps_.clear();
}

bool NetworkBatch::in_integers() const {
  return runs_in_integers(context_, *model_.as<PixelNetwork>(), precision_);
}

Index NetworkBatch::room_for(Index coming, const Shape<3>& shape) {
  constexpr Index max_images = 1024;
  constexpr std::size_t max_shapes = 64;
  const Executor& executor = executor_of(context_);
  const std::size_t held = executor.used_bytes() + executor.overhead_bytes();
  const Index most = std::min({executor.batch_pixels / (shape[0] * shape[1]), max_images, coming});
  if (most == 0) return 0;
  const auto known = rooms_.find({most, shape});
  if (known != rooms_.end() && held + known->second.scratch <= executor.budget())
    return known->second.count;
  Index count = most;
  const std::size_t available = min(executor.budget(), executor.capacity());
  for (; count > 0; count /= 2) {
    const Workspace own = workspace(count, shape);
    const std::size_t needed = own.scratch + own.packed;
    // A batch only saves time, so it leaves half of the memory to others.
    if (held + needed * (count > 1 ? 2 : 1) > available) continue;
    if (rooms_.size() == max_shapes) rooms_.clear();
    rooms_[{most, shape}] = {count, static_cast<std::size_t>(own.scratch)};
    break;
  }
  return count;
}

Workspace NetworkBatch::workspace(Index count, const Shape<3>& shape) const {
  const auto [height, width, bands] = shape;
  const Index plane = count * plane_bytes({height, width});
  const Workspace running = graph_workspace(context_, *model_.as<PixelNetwork>()->graph,
                                            {count, height, width}, in_integers());
  // The loading may gather the images, and pack one. Three maps may be staged beside the logits.
  const Index thinning = count * thin_to_skeleton_bytes({height, width});
  return {bands * plane + max(2 * bands * plane, 4 * plane + max(running.scratch, thinning)),
          running.packed};
}

template <class Sample>
void NetworkBatch::load(ImageCheck& check, View<float, 4> floats) {
  std::vector<View<const Sample, 3>> views;
  views.reserve(images_.size());
  for (const Prepared& image : images_)
    views.push_back(std::get<View<const Sample, 3>>(image.pixels));
  if (const auto at_hand = stacked(views, context_.memory()); !at_hand.empty())
    return check.add(at_hand, floats);
  const Array<Sample, 4> gathered(context_, floats.shape());
  for (Index image = 0; image < floats.shape(0); ++image)
    copy(context_, views[image], gathered[image]);
  check.add<Sample>(gathered, floats);
}

std::shared_ptr<ImageCheck> NetworkBatch::queue(StageTimer& timer, Findings* findings) {
  const PixelNetwork& network = *model_.as<PixelNetwork>();
  const Index count = std::ssize(images_);
  const auto [height, width, bands] = shape_of(images_[0].samples());
  // Should memory run out, the next batches are planned anew.
  auto rooms = std::exchange(rooms_, {});
  auto check = std::make_shared<ImageCheck>(context_, count, images_[0].is_rescaled);
  const Array<float, 4> floats(context_, {count, height, width, bands});
  images_[0].pixels.index() == 0 ? load<std::uint8_t>(*check, floats) : load<float>(*check, floats);

  timer.begin("network");
  const BatchMap soft(context_, maps_, &Maps::soft), unthinned(context_, maps_, &Maps::unthinned),
      thin(context_, maps_, &Maps::thin);
  const View<float, 3> contours = unthinned.empty() ? thin : unthinned;
  const Array<float, 3> logits(context_, contours.shape());
  const View<const float, 4> colours(floats.data(), {count, bands, height, width},
                                     {floats.stride(0), 1, floats.stride(1), bands},
                                     floats.memory());
  const Feed feed{.shape = {count, height, width}, .images = floats, .in_integers = in_integers()};
  run_graph(context_, network.graph, feed, [&](const Logits& head) {
    for_each(context_, feed.shape, ReadHead{head, colours, network.calibration, logits, soft});
  });

  if (!contours.empty()) {
    timer.begin("gpb");
    keep_ridges(context_, logits, network.calibration, 1, network.ridge_rule, contours);
    if (!thin.empty()) thin_maps(context_, contours, thin);
  }
  if (findings != nullptr) std::exchange(check, nullptr)->defer(*findings, {soft, unthinned, thin});
  for (const BatchMap* map : {&soft, &unthinned, &thin}) map->deliver(context_, timer);
  rooms_ = std::move(rooms);
  clear();
  return check;
}

}  // namespace damascene::detail

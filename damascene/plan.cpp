#include "damascene/plan.hpp"

#include <fmt/format.h>

#include "core/context_state.hpp"
#include "damascene/feature_ops.hpp"

namespace damascene::detail {
namespace {

/// At the first, a tile's halo is a small share of the work; at the last, it is most of it.
constexpr Index tile_sides[] = {640, 448, 320, 224, 160, 112, 80, 56};

Shape<2> equal_tile(const Shape<2>& size, Index side) {
  return {divide_up(size[0], divide_up(size[0], side)),
          divide_up(size[1], divide_up(size[1], side))};
}

std::vector<Rect> tiles_of(const Shape<2>& size, Index side) {
  const auto [height, width] = equal_tile(size, side);
  std::vector<Rect> tiles;
  for (Index y = 0; y < size[0]; y += height) {
    for (Index x = 0; x < size[1]; x += width)
      tiles.push_back({y, x, smaller(height, size[0] - y), smaller(width, size[1] - x)});
  }
  return tiles;
}

Index pixels_with_halo(const Shape<2>& size, Index side, Index halo) {
  const Shape<2> tile = equal_tile(size, side);
  return smaller(tile[0] + 2 * halo, size[0]) * smaller(tile[1] + 2 * halo, size[1]);
}

/// A network has a wider halo than the cues, and fewer bytes for each pixel.
Index network_side(Index tile_side) {
  return tile_side * 8 / 5;
}

Index network_bytes(const Networks& networks, const Shape<2>& size, Index tile_side) {
  Index most = 0;
  for (const Architecture& one : {networks.local.architecture, networks.global.architecture}) {
    const Index pixels =
        pixels_with_halo(size, network_side(tile_side), one.reach() + one.stride());
    most = larger(most, pixels * (one.bytes_per_pixel() + 4));
  }
  return most;
}

Index area_with_margin(const Shape<2>& size, Index margin = 0) {
  return (size[0] + 2 * margin) * (size[1] + 2 * margin);
}

/// What `smallest_eigenpairs` and its graph and vectors take.
Index solver_bytes(const SpectralLayout& layout, Index pairs) {
  const Shape<2> size = layout.problem_size();
  // The coarse graph grows with the contours' density, and so with pooling. This is no strict
  // bound, but holds for photographs, their mosaics and noise.
  const Index coarse_graph = smaller(140 + 60 * layout.reduction, 1400);
  constexpr Index graph = Index{4} * 41;
  const Index width = round_up(pairs + larger(pairs / 8, 2), 8);
  const Index blocks = width > 32 ? 9 : 6;
  const Index dense_problems = 2400 * width * width;
  return area_with_margin(size) * (graph + coarse_graph + 4 * (pairs + blocks * width)) +
         area_with_margin(size, 10) * graph + dense_problems;
}

/// The largest of the stages' needs. The numbers are bytes for each pixel.
Index bytes_needed(const Plan& plan, const DetectorOptions& options, const Canvas& canvas,
                   const Maps& maps, Input input, Index tile_side) {
  constexpr Index tables = 4'000'000;
  constexpr Index stack = Index{4} * orientations;
  const Shape<2>& size = canvas.size();
  const Index pixels = area_with_margin(size);
  const Index image_pixels = area_with_margin(canvas.image_size());
  const Index gpb = input == Input::edges ? 2 * stack : plan.needs_gpb ? stack : 0;
  const Networks* networks = input == Input::image ? options.model.networks.get() : nullptr;
  const Index features = networks != nullptr ? pixels * (Feature::count + 4) : 0;
  const Index contours = pixels * (gpb + 4) + features;

  Index halo = 0;
  for (const auto& radii : options.model.radii) halo = larger<Index>(halo, radii.back() + 1);
  const Index tile_pixels = pixels_with_halo(size, tile_side, halo);
  const Index tile_bytes = plan.needs_cues ? tile_pixels * (13 * stack + 12) : 0;
  const Index image_and_labels = pixels * (12 + 4 + 2);
  const Index padded_pixels = area_with_margin(size, 40);
  const Index texton_samples = pixels > 500'000 ? 60'000 : padded_pixels / 10;
  const Index labelling = pixels * 8 + padded_pixels * 4 + texton_samples * 150;

  Index most =
      image_and_labels + tile_bytes + larger(labelling, networks != nullptr ? features : contours);
  if (networks != nullptr && plan.needs_cues)
    most = larger(most, features + network_bytes(*networks, size, tile_side));
  const Index delivery =
      canvas.has_mask() || canvas.is_reduced() || wanted(maps.eigenvectors) ? 8 : 4;
  most = larger(most, contours + pixels * 8 + image_pixels * delivery);
  if (plan.needs_eigenvectors) {
    most = larger(most, contours + solver_bytes(plan.spectral, options.model.eigenvectors) +
                            (wanted(maps.eigenvectors) ? image_pixels * delivery : 0));
  }
  if (maps.hierarchy != nullptr)
    most = larger(most, contours + image_pixels * (16 + (canvas.is_reduced() ? stack : 0)));
  if (networks != nullptr)
    most += 4 * (std::ssize(networks->local.parameters) + std::ssize(networks->global.parameters));
  return most + tables;
}

/// Asking the card takes time, and a pool that is large enough already need not.
std::size_t room_for(Executor& executor, std::size_t bytes) {
  const std::size_t held = executor.held_bytes();
  return smaller(executor.budget(), bytes <= held ? held : executor.capacity());
}

}  // namespace

Plan::Plan(Context& context, const DetectorOptions& options, const Canvas& canvas, const Maps& maps,
           Input input, std::string_view cure)
    : needs_gpb(wanted(maps.thin) || wanted(maps.unthinned) || wanted(maps.soft) ||
                wanted(maps.oriented) || maps.hierarchy != nullptr),
      needs_eigenvectors(needs_gpb || wanted(maps.eigenvectors)),
      needs_cues(needs_eigenvectors || wanted(maps.local)),
      spectral(canvas.size(), options) {
  Executor& executor = executor_of(context);
  const auto needed = [&](Index side) -> std::size_t {
    return executor.used_bytes() + bytes_needed(*this, options, canvas, maps, input, side);
  };
  const std::size_t room = room_for(executor, needed(tile_sides[0]));
  const Index* side =
      std::ranges::find_if(tile_sides, [&](Index one) { return needed(one) <= room; });
  if (side == std::end(tile_sides)) {
    throw OutOfMemory(fmt::format(
        "detector: the {}x{} image needs {}, and {} {} MB. Allow more memory, or {}.",
        canvas.image_size()[1], canvas.image_size()[0], megabytes_text(needed(side[-1])),
        room == executor.budget() ? "the memory budget is" : executor.name() + " has only",
        room / 1000000, cure));
  }
  tiles = tiles_of(canvas.size(), *side);
  network_tiles = tiles_of(canvas.size(), network_side(*side));
}

}  // namespace damascene::detail

#include "eigensolver/stencil.hpp"

#include <fmt/format.h>

#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "eigensolver/stencil_ops.hpp"

namespace damascene::detail {
namespace {

constexpr const char* stage = "eigensolver";
/// Puts the first pixel of each row at the start of a 32-byte memory sector.
constexpr Index left_margin = 8;

GatherWeights in_stencil_order(const StencilGraph& graph) {
  require_range(stage, "self_weight", graph.self_weight, 0, largest_weight);
  GatherWeights given{graph.weights, graph.self_weight};
  for (LinkSource& source : given.sources) source.plane = -1;
  for (std::size_t plane = 0; plane < graph.offsets.size(); ++plane) {
    const auto [dy, dx] = graph.offsets[plane];
    if (std::hypot(dy, dx) > stencil_radius || (dy == 0 && dx == 0)) {
      throw InvalidArgument(fmt::format("{}: the offset ({}, {}) must be 1 to {} pixels long",
                                        stage, dy, dx, stencil_radius));
    }
    const int sign = is_forward(dy, dx) ? 1 : -1;
    LinkSource& source = given.sources[plane_of(sign * dy, sign * dx)];
    if (source.plane >= 0) {
      throw InvalidArgument(
          fmt::format("{}: the offset ({}, {}) or its opposite comes twice", stage, dy, dx));
    }
    source = {static_cast<std::int8_t>(sign * dy), static_cast<std::int8_t>(sign * dx),
              static_cast<std::int8_t>(plane), sign < 0};
  }
  return given;
}

}  // namespace

StencilOperator::StencilOperator(Context& context, const StencilGraph& graph) {
  GatherWeights gather = in_stencil_order(graph);
  const Index height = graph.weights.shape(1);
  const Index width = graph.weights.shape(2);
  root_degrees_ = {context, {height, width}};
  weights_ = {context,
              {forward_links + 1, stencil_radius + round_up(height, stencil_rows),
               left_margin + round_up(width + stencil_radius, left_margin)}};
  gather.padded = weights_;
  gather.inside = {stencil_radius, left_margin, height, width};
  const View<float, 3> inside = weights_.crop(gather.inside);
  view_ = {inside.data(), inside.stride(0), inside.stride(1), height, width};
  const auto bad_pixels = plane_maxima(context, weights_.shape(), gather);

  for_each_pixel(context, {height, width}, SumDegrees{view_, inside[0], root_degrees_});
  NormaliseWeights normalise{.root_degrees = root_degrees_, .weights = inside};
  std::ranges::copy(gather.sources, normalise.sources);
  for_each(context, inside.shape(), normalise);
  if (const auto pixel =
          static_cast<Index>(std::ranges::max(download_vector(context, bad_pixels))) - 1;
      pixel >= 0) {
    throw InvalidArgument(fmt::format("{}: a weight at row {}, column {} is not from 0 to {:g}",
                                      stage, pixel / width, pixel % width, largest_weight));
  }
}

void StencilOperator::apply(Context& context, const Product& product) const {
  DAMASCENE_DISPATCH(apply_stencil, context, view_, product);
}

}  // namespace damascene::detail

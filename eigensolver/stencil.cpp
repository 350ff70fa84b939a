#include "stencil.hpp"

#include <fmt/format.h>

#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/workspace.hpp"
#include "stencil_ops.hpp"

namespace damascene::detail {
namespace {

/// This margin puts the first pixel of each row at the start of a 32-byte memory sector.
constexpr Index left_margin = 8;

Shape<2> padded_size(const Shape<2>& size) {
  return {stencil_radius + round_up(size[0], stencil_rows),
          left_margin + round_up(size[1] + stencil_radius, left_margin)};
}

InputStencil in_stencil_order(const StencilGraph& graph) {
  require_range(eigensolver_stage, "self_weight", graph.self_weight, 0, largest_weight);
  InputStencil given{graph.weights, graph.self_weight};
  for (std::size_t plane = 0; plane < graph.offsets.size(); ++plane) {
    const auto [dy, dx] = graph.offsets[plane];
    if (std::hypot(dy, dx) > stencil_radius || (dy == 0 && dx == 0)) {
      throw InvalidArgument(fmt::format("{}: the offset ({}, {}) must be 1 to {} pixels long",
                                        eigensolver_stage, dy, dx, stencil_radius));
    }
    const int sign = is_forward(dy, dx) ? 1 : -1;
    InputStencil::Source& source = given.sources[plane_of(sign * dy, sign * dx)];
    if (source.present) {
      throw InvalidArgument(fmt::format("{}: the offset ({}, {}) or its opposite comes twice",
                                        eigensolver_stage, dy, dx));
    }
    source = {static_cast<std::int8_t>(sign * dy), static_cast<std::int8_t>(sign * dx), true,
              sign < 0, static_cast<Index>(plane) * graph.weights.stride(0)};
    if (source.reversed)
      source.start -= dy * graph.weights.stride(1) + dx * graph.weights.stride(2);
    source.back =
        source.start - source.dy * graph.weights.stride(1) - source.dx * graph.weights.stride(2);
  }
  given.is_complete = graph.offsets.size() == forward_links;
  return given;
}

}  // namespace

StencilOperator::StencilOperator(Context& context, const StencilGraph& graph)
    : last_bad_pixel_(zeros<std::uint64_t, 1>(context, {1})) {
  const InputStencil given = in_stencil_order(graph);
  const Index height = graph.weights.shape(1);
  const Index width = graph.weights.shape(2);
  const Shape<2> padded = padded_size({height, width});
  root_degrees_ = {context, {height, width}};
  weights_ = {context, {forward_links + 1, padded[0], padded[1]}};
  const Rect rect{stencil_radius, left_margin, height, width};
  const View<float, 3> inside = weights_.crop(rect);
  view_ = {inside.data(), inside.stride(0), inside.stride(1), height, width};
  for_each_pixel(context, {height, width},
                 SumDegrees{given, inside[0], root_degrees_, last_bad_pixel_.data()});
  for_each(context,
           {forward_links / NormaliseWeights::planes_at_once, weights_.shape(1), weights_.shape(2)},
           NormaliseWeights{given, root_degrees_, weights_, rect});
}

Index StencilOperator::bytes(const Shape<2>& size) {
  return plane_bytes(size) + plane_bytes(padded_size(size), forward_links + 1);
}

void StencilOperator::require_valid_weights(std::uint64_t last_bad_pixel) const {
  const Index pixel = static_cast<Index>(last_bad_pixel) - 1;
  if (pixel < 0) return;
  throw InvalidArgument(fmt::format("{}: a weight at row {}, column {} is not from 0 to {:g}",
                                    eigensolver_stage, pixel / view_.width, pixel % view_.width,
                                    largest_weight));
}

void StencilOperator::apply(Context& context, const Product& product) const {
  DAMASCENE_DISPATCH(apply_stencil, context, view_, product);
  view_.is_reversed = !view_.is_reversed;
}

}  // namespace damascene::detail

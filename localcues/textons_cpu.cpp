#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "texton_ops.hpp"

namespace damascene::detail::cpu {
namespace {

/// Filters `count` points, at most `Lanes`, from `first` on in row order. They may lie anywhere, so
/// each load is a gather.
template <int Lanes>
void respond_at_points(const FilterResponses& op, Index first, Index count) {
  const Index width = op.responses.shape(1);
  const Index pitch = op.gray.pixels.stride(0);
  const float* centres[Lanes];
  for (Index lane = 0; lane < Lanes; ++lane) {
    const Index point = first + min(lane, count - 1);
    centres[lane] = op.centre(point / width, point % width);
  }
  const auto gather = [&](int dy, int dx) {
    const Index offset = dy * pitch + dx;
    return from_lanes<Floats<Lanes>>([&](int lane) { return centres[lane][offset]; });
  };
  Floats<Lanes> responses[filter_count];
  apply_filter_bank(op.gray.taps, gather, responses);
  for (Index lane = 0; lane < count; ++lane) {
    const View<float, 1> out = op.responses[(first + lane) / width][(first + lane) % width];
    for (int filter = 0; filter < filter_count; ++filter) out(filter) = responses[filter][lane];
  }
}

/// Labels one row. Its last vector runs on into the border, which is wider than a vector.
template <int Lanes>
void label_row(const LabelPixels& op, Index y) {
  static_assert(Lanes <= texton_border);
  const Index width = op.labels.shape(1);
  const Index pitch = op.gray.pixels.stride(0);
  for (Index x = 0; x < width; x += Lanes) {
    const float* centre = op.gray.at(y, x);
    Floats<Lanes> responses[filter_count];
    apply_filter_bank(
        op.gray.taps, [&](int dy, int dx) { return load<Floats<Lanes>>(centre + dy * pitch + dx); },
        responses);
    const Floats<Lanes> labels = op.nearest(responses);
    for (Index lane = 0; lane < min(width - x, Lanes); ++lane) {
      op.labels(y, x + lane) = static_cast<std::uint8_t>(labels[lane]);
    }
  }
}

}  // namespace

void run_filters(Context& context, const FilterResponses& op) {
  const Index points = op.responses.shape(0) * op.responses.shape(1);
  parallel_pieces(context, points, 64, [&](Index first, Index end) {
    vectorised([&]<class Unit>(Unit) {
      for (; first < end; first += Unit::lanes)
        respond_at_points<Unit::lanes>(op, first, min(end - first, Unit::lanes));
    });
  });
}

void run_filters(Context& context, const LabelPixels& op) {
  parallel_for(context, op.labels.shape(0), [&](Index y) {
    vectorised([&]<class Unit>(Unit) { label_row<Unit::lanes>(op, y); });
  });
}

}  // namespace damascene::detail::cpu

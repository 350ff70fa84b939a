#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "localcues/texton_ops.hpp"

namespace damascene::detail::cpu {
namespace {

/// Points `first` to `first + lanes` in row order. They may lie anywhere, so each load gathers.
DAMASCENE_VECTORISED void respond_at_points(const FilterResponses& op, Index first, Index count) {
  const Index width = op.responses.shape(1);
  const Index pitch = op.gray.pixels.stride(0);
  const float* centres[lanes];
  for (Index lane = 0; lane < lanes; ++lane) {
    const Index point = first + smaller(lane, count - 1);
    centres[lane] = op.centre(point / width, point % width);
  }
  const auto gather = [&](int dy, int dx) {
    const Index offset = dy * pitch + dx;
    return Floats{centres[0][offset], centres[1][offset], centres[2][offset], centres[3][offset],
                  centres[4][offset], centres[5][offset], centres[6][offset], centres[7][offset]};
  };
  Floats responses[filter_count];
  apply_filter_bank(op.gray.taps, gather, responses);
  for (Index lane = 0; lane < count; ++lane) {
    const View<float, 1> out = op.responses[(first + lane) / width][(first + lane) % width];
    for (int filter = 0; filter < filter_count; ++filter) out(filter) = responses[filter][lane];
  }
}

/// The last vector of a row runs on into the border, which is wider than a vector.
DAMASCENE_VECTORISED void label_row(const LabelPixels& op, Index y) {
  const Index width = op.labels.shape(1);
  const Index pitch = op.gray.pixels.stride(0);
  for (Index x = 0; x < width; x += lanes) {
    const float* centre = op.gray.at(y, x);
    Floats responses[filter_count];
    apply_filter_bank(
        op.gray.taps, [&](int dy, int dx) { return load(centre + dy * pitch + dx); }, responses);
    const Floats labels = op.nearest(responses);
    for (Index lane = 0; lane < smaller(width - x, lanes); ++lane) {
      op.labels(y, x + lane) = static_cast<std::uint8_t>(labels[lane]);
    }
  }
}

}  // namespace

void run_filters(Context& context, const FilterResponses& op) {
  const Index points = op.responses.shape(0) * op.responses.shape(1);
  parallel_pieces(context, points, 256, [&](Index first, Index end) {
    for (; first < end; first += lanes) respond_at_points(op, first, smaller(end - first, lanes));
  });
}

void run_filters(Context& context, const LabelPixels& op) {
  parallel_for(context, op.labels.shape(0), [&](Index y) { label_row(op, y); });
}

}  // namespace damascene::detail::cpu

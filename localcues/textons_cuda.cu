#include "core/float_pair.hpp"
#include "core/for_each.cuh"
#include "texton_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(PadGray);
DAMASCENE_INSTANTIATE_FOR_EACH(SeedEmptyCentres);
DAMASCENE_INSTANTIATE_FOR_EACH(LabelSamples);

namespace {

/// `LabelTwoPixels` labels two vertically adjacent pixels, because a thread with one pixel is bound
/// by loading the filters and the textons.
struct LabelTwoPixels {
  static constexpr KernelName name = LabelPixels::name;
  LabelPixels op;

  __device__ void operator()(Index /*plane*/, Index pair, Index x) const {
    const Index y = 2 * pair;
    const float* centre = op.gray.at(y, x);
    const auto pitch = static_cast<int>(op.gray.pixels.stride(0));
    FloatPair responses[filter_count];
    apply_filter_bank(
        op.gray.taps,
        [&](int dy, int dx) {
          return FloatPair{centre[dy * pitch + dx], centre[(dy + 1) * pitch + dx]};
        },
        responses);
    float best[2] = {INFINITY, INFINITY};
    int labels[2] = {};
    for (int label = 0; label < static_cast<int>(op.textons.size()); ++label) {
      const Texton texton = op.textons.data()[label];
      float distances[2] = {};
      DAMASCENE_UNROLL
      for (int filter = 0; filter < filter_count; ++filter) {
        const float upper = responses[filter].first - texton.responses[filter];
        const float lower = responses[filter].second - texton.responses[filter];
        distances[0] = fmaf(upper, upper, distances[0]);
        distances[1] = fmaf(lower, lower, distances[1]);
      }
      for (int i = 0; i < 2; ++i) {
        labels[i] = distances[i] < best[i] ? label : labels[i];
        best[i] = smaller(best[i], distances[i]);
      }
    }
    op.labels(y, x) = static_cast<std::uint8_t>(labels[0]);
    if (y + 1 < op.labels.shape(0)) op.labels(y + 1, x) = static_cast<std::uint8_t>(labels[1]);
  }
};

}  // namespace

void run_filters(Context& context, const FilterResponses& op) {
  cuda::for_each(context, {1, op.responses.shape(0), op.responses.shape(1)}, op);
}

void run_filters(Context& context, const LabelPixels& op) {
  cuda::for_each(context, {1, divide_up(op.labels.shape(0), 2), op.labels.shape(1)},
                 LabelTwoPixels{op});
}

}  // namespace damascene::detail::cuda

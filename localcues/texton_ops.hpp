#pragma once
#include "core/launch_plan.hpp"
#include "filter_bank.hpp"
#include "kmeans/lloyd.hpp"
#include "texton_samples.hpp"

namespace damascene::detail {

/// `PaddedGray` is the gray image with its mirrored border, zero-padded by the filters' radius.
struct PaddedGray {
  static constexpr int margin = texton_border + large_filter_radius;
  View<const float, 2> pixels;
  Index bordered_width;
  const FilterTap* taps;

  DAMASCENE_PORTABLE const float* at(Index y, Index x) const {
    return &pixels(y + margin, x + margin);
  }

  DAMASCENE_PORTABLE const float* at_sample(Index sample) const {
    return at(sample / bordered_width - texton_border, sample % bordered_width - texton_border);
  }

  DAMASCENE_PORTABLE void respond(const float* centre, float (&responses)[filter_count]) const {
    const Index pitch = pixels.stride(0);
    apply_filter_bank(
        taps, [&](int dy, int dx) { return centre[dy * pitch + dx]; }, responses);
  }
};

struct PadGray {
  static constexpr KernelName name{"textons", "pad_gray"};
  View<const float, 2> gray;
  View<float, 2> padded;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index row, Index column) const {
    const Index y = row - PaddedGray::margin;
    const Index x = column - PaddedGray::margin;
    const bool mirrored = within(y + texton_border, gray.shape(0) + 2 * texton_border) &&
                          within(x + texton_border, gray.shape(1) + 2 * texton_border);
    padded(row, column) = mirrored ? gray(mirror(y, gray.shape(0)), mirror(x, gray.shape(1))) : 0;
  }
};

/// `FilterResponses` filters each pixel or, if `samples` is set, each sample into a single row.
struct FilterResponses {
  static constexpr KernelName name{"textons", "filter_responses"};
  PaddedGray gray;
  const Index* samples;
  View<float, 3> responses;

  DAMASCENE_PORTABLE const float* centre(Index y, Index x) const {
    return samples != nullptr ? gray.at_sample(samples[x]) : gray.at(y, x);
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    float values[filter_count];
    gray.respond(centre(y, x), values);
    DAMASCENE_UNROLL
    for (int filter = 0; filter < filter_count; ++filter) responses(y, x, filter) = values[filter];
  }
};

struct alignas(16) Texton {
  float responses[filter_count];
};

/// Numbers the clusters that have members as textons. The others come last, and lie at infinity.
struct ListTextons {
  static constexpr KernelName name{"textons", "list_textons"};
  LloydViews lloyd;
  Texton* textons;
  std::uint8_t* texton_of_cluster;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index cluster, Index filter) const {
    Index earlier = 0;
    for (Index other = 0; other < cluster; ++other)
      earlier += lloyd.sizes.data()[other] > 0 ? 1 : 0;
    const bool is_used = lloyd.sizes(cluster) > 0;
    const Index texton = is_used ? earlier : lloyd.sizes.size() - 1 - (cluster - earlier);
    textons[texton].responses[filter] = is_used ? lloyd.centres(filter, cluster) : INFINITY;
    if (filter == 0) texton_of_cluster[cluster] = static_cast<std::uint8_t>(earlier);
  }
};

/// `LabelPixels` filters and labels in one pass, so that the responses are never stored.
struct LabelPixels {
  static constexpr KernelName name{"textons", "label_pixels"};
  PaddedGray gray;
  View<const Texton, 1> textons;
  View<std::uint8_t, 2> labels;

  /// Returns the nearest texton's label as a `Value`, so that SIMD code needs no integer vector.
  template <class Value>
  DAMASCENE_PORTABLE Value nearest(const Value (&responses)[filter_count]) const {
    Value best = Value{} + INFINITY;
    Value best_label{};
    const auto count = static_cast<int>(textons.size());
    for (int label = 0; label < count; ++label) {
      const Texton& texton = textons.data()[label];
      Value distance{};
      DAMASCENE_UNROLL
      for (int filter = 0; filter < filter_count; ++filter) {
        const Value difference = responses[filter] - texton.responses[filter];
        distance += difference * difference;
      }
      best_label = distance < best ? Value{} + static_cast<float>(label) : best_label;
      best = distance < best ? distance : best;
    }
    return best_label;
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    float responses[filter_count];
    gray.respond(gray.at(y, x), responses);
    labels(y, x) = static_cast<std::uint8_t>(nearest(responses));
  }
};

/// Samples keep the label that k-means last gave them, as in Berkeley's reference. Those in flat
/// patches do not, because a label unlike their neighbours' would make texture where there is none.
struct LabelSamples {
  static constexpr KernelName name{"textons", "label_samples"};
  LloydViews lloyd;
  const Index* samples;
  const std::uint8_t* texton_of_cluster;
  View<std::uint8_t, 2> labels;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index sample) const {
    const Index bordered_width = labels.shape(1) + 2 * texton_border;
    const Index y = samples[sample] / bordered_width - texton_border;
    const Index x = samples[sample] % bordered_width - texton_border;
    if (!within(y, labels.shape(0)) || !within(x, labels.shape(1))) return;
    for (int filter = 0; filter < filter_count; ++filter) {
      if (lloyd.points(sample, filter) != 0) {
        labels(y, x) = texton_of_cluster[lloyd.labels(sample)];
        return;
      }
    }
  }
};

// The CPU runs the two heavy functors on vectors of pixels.
namespace cpu {
void run_filters(Context& context, const FilterResponses& op);
void run_filters(Context& context, const LabelPixels& op);
}  // namespace cpu
namespace cuda {
void run_filters(Context& context, const FilterResponses& op);
void run_filters(Context& context, const LabelPixels& op);
}  // namespace cuda

}  // namespace damascene::detail

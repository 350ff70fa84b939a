// These operations surround the matrix products when a graph is fine-tuned.
#pragma once
#include "backward_ops.hpp"

namespace damascene::detail {

/// Scales the images as the network expects, and pads their channels with zeros.
struct ScaleImages {
  static constexpr KernelName name{"training", "scale_images"};
  ConstTensor images;
  float mean, scale;
  Quads scaled;

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index index) const {
    const int x = scaled.column_of(index), quad = scaled.quad_of(index);
    scaled(image, y, x, quad) = Channels::of([&](int i) {
      const int channel = 4 * quad + i;
      return channel < images.shape(3) ? (images(image, y, x, channel) - mean) * scale : 0.0F;
    });
  }
};

/// Writes each output pixel's inputs as [ky][kx][channel], which is known as im2col. A last quad of
/// (1, 0, 0, 0) meets the biases.
struct Unfold {
  static constexpr KernelName name{"training", "unfold"};
  Quads input;
  int kernel, stride, quads;
  Quads patches;

  /// The extent is [image, y, x][tap][quad], so that a CPU copies whole runs of channels.
  DAMASCENE_PORTABLE void operator()(Index pixel, Index tap_index, Index quad_index) const {
    const auto at = static_cast<int>(pixel), tap = static_cast<int>(tap_index);
    const auto quad = static_cast<int>(quad_index);
    const int x = at % patches.width(), y = at / patches.width() % patches.height();
    const int image = at / patches.width() / patches.height();
    const int row = y * stride + tap / kernel - kernel / 2;
    const int column = x * stride + tap % kernel - kernel / 2;
    const bool exists = within(row, input.height()) && within(column, input.width());
    patches(image, y, x, tap * quads + quad) =
        exists ? input(image, row, column, quad) : Channels{};
    if (tap == 0 && quad == 0) patches(image, y, x, kernel * kernel * quads) = {{1, 0, 0, 0}};
  }
};

/// Adds to each input's gradient those of all the patches that it is a part of.
struct Fold {
  static constexpr KernelName name{"training", "fold"};
  Quads patches;
  int kernel, stride, quads;
  Quads input;

  DAMASCENE_PORTABLE void operator()(Index image, Index row, Index index) const {
    const int column = input.column_of(index), quad = input.quad_of(index);
    const int shift = stride - 1;
    Channels sum = input(image, row, column, quad);
    for (int dy = 0; dy < kernel; ++dy) {
      for (int dx = 0; dx < kernel; ++dx) {
        const int y = static_cast<int>(row) + kernel / 2 - dy, x = column + kernel / 2 - dx;
        if (((y | x) & shift) != 0 || !within(y >> shift, patches.height()) ||
            !within(x >> shift, patches.width()))
          continue;
        const Channels part =
            patches(image, y >> shift, x >> shift, (dy * kernel + dx) * quads + quad);
        sum = Channels::of([&](int i) { return sum[i] + part[i]; });
      }
    }
    input(image, row, column, quad) = sum;
  }
};

/// Adds the residual unless it is null, and then applies the ReLU if there is one.
struct FinishLayer {
  static constexpr KernelName name{"training", "finish_layer"};
  const float* residual;
  bool relu;
  float* values;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*row*/, Index i) const {
    const float sum = values[i] + (residual != nullptr ? residual[i] : 0);
    values[i] = relu ? max(sum, 0.0F) : sum;
  }
};

/// Takes a gradient back through `FinishLayer`.
struct FinishLayerGradient {
  static constexpr KernelName name{"training", "finish_layer_gradient"};
  const float* values;
  bool relu;
  float* gradient;
  float* residual_gradient;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*row*/, Index i) const {
    if (relu && !(values[i] > 0)) gradient[i] = 0;
    if (residual_gradient != nullptr) residual_gradient[i] += gradient[i];
  }
};

struct AddUpsamplingGradient {
  static constexpr KernelName name{"training", "add_upsampling_gradient"};
  Quads fine;
  Quads coarse;

  DAMASCENE_PORTABLE void operator()(Index image, Index row, Index index) const {
    const int x = coarse.column_of(index), quad = coarse.quad_of(index);
    const Channels own = coarse(image, row, x, quad);
    const Channels more = UpsampleAddGradient::gather(fine, coarse, image, row, index);
    coarse(image, row, x, quad) = Channels::of([&](int i) { return own[i] + more[i]; });
  }
};

/// Computes the cross-entropy of the head's logits, and its gradient.
struct HeadLoss {
  static constexpr KernelName name{"training", "head_loss"};
  ConstTensor head;
  int side;  ///< One pixel of the head holds a square of logits with this side.
  View<const float, 3> targets;
  Tensor gradient;
  View<float, 3> losses;  ///< Each pixel's loss is added to this map.

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index x) const {
    const float target = targets(image, y, x);
    if (target < 0) return;
    const Index channel = y % side * side + x % side;
    const float logit = head(image, y / side, x / side, channel);
    gradient(image, y / side, x / side, channel) = logistic(logit) - target;
    losses(image, y, x) += max(logit, 0.0F) + log1pf(expf(-fabsf(logit))) - target * logit;
  }
};

/// Adds up the runs of a matrix product in their order, and takes one step of Adam.
struct AdamStepOfRuns {
  static constexpr KernelName name{"training", "adam_step_of_runs"};
  View<const float, 3> runs;
  float scale;
  View<float, 3> moments;
  float rate;  ///< The learning rate includes Adam's bias correction.
  View<const float, 1> row_scales;
  View<float, 2> parameters;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index row, Index column) const {
    float sum = 0;
    for (Index run = 0; run < runs.shape(0); ++run) sum += runs(run, row, column);
    float& mean = moments(0, row, column);
    float& square = moments(1, row, column);
    AdamStep::update_moments(scale * sum, mean, square);
    // Padding and dead channels have no gradient, and must not drift.
    if (sum != 0) parameters(row, column) -= rate * row_scales(row) * mean / sqrtf(square);
  }
};

}  // namespace damascene::detail

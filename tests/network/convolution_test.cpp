#include "network/convolution.hpp"

#include "network/convolution_plan.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using namespace detail;

ON_BOTH_BACKENDS(Convolutions);

/// Returns small whole numbers, with which float16 products and float32 sums are exact.
template <std::size_t Rank>
Array<float, Rank> whole_numbers(const Shape<Rank>& shape, unsigned seed) {
  Array<float, Rank> array = random_array(shape, seed, -3, 3);
  for (float& value : std::span(array.data(), array.size())) value = std::round(value);
  return array;
}

struct Case {
  Shape<4> shape;
  Index outputs;

  Shape<4> output_shape() const { return {shape[0], shape[1], shape[2], outputs}; }
  Index weight_count() const { return kernel_taps * shape[3] * outputs; }

  /// Calls `visit(input, weight, output)` with the indices of every product.
  template <class Visit>
  void for_each_product(const Visit& visit) const {
    const auto [images, height, width, inputs] = shape;
    for (Index pixel = 0; pixel < images * height * width; ++pixel) {
      for (Index tap = 0; tap < kernel_taps; ++tap) {
        const Index dy = tap / 3 - 1, dx = tap % 3 - 1;
        if (!within(pixel / width % height + dy, height) || !within(pixel % width + dx, width))
          continue;
        for (Index i = 0; i < inputs * outputs; ++i) {
          visit((pixel + dy * width + dx) * inputs + i / outputs, tap * inputs * outputs + i,
                pixel * outputs + i % outputs);
        }
      }
    }
  }
};

const Case odd_cases[] = {{{1, 1, 1, 16}, 16},    {{2, 19, 35, 16}, 16}, {{1, 17, 5, 16}, 32},
                          {{3, 3, 18, 32}, 48},   {{1, 9, 17, 48}, 16},  {{1, 5, 7, 64}, 64},
                          {{1, 3, 1030, 16}, 16}, {{1, 40, 2, 16}, 16}};

TEST_P(Convolutions, EqualTheDefinitionAtOddSizes) {
  for (const Case& one : odd_cases) {
    const auto input = whole_numbers(one.shape, 1);
    const auto parameters = whole_numbers<1>({one.weight_count() + one.outputs}, 2);
    const auto relu_mask = whole_numbers(one.output_shape(), 3);
    std::vector<double> forward(relu_mask.size());
    one.for_each_product([&](Index from, Index weight, Index to) {
      forward[to] += input.data()[from] * parameters.data()[weight];
    });
    std::vector<double> back = forward;
    for (Index i = 0; i < relu_mask.size(); ++i) {
      forward[i] = std::max(forward[i] + parameters(one.weight_count() + i % one.outputs), 0.0);
      if (relu_mask.data()[i] <= 0) back[i] = 0;
    }

    const auto own_input = put(input);
    const auto own_gate = put(relu_mask);
    const auto weights = put(parameters);
    const auto result = output(one.output_shape());
    DAMASCENE_DISPATCH(convolve, context(),
                       Convolution{own_input, weights.data(), weights.data() + one.weight_count(),
                                   nullptr, result});
    EXPECT_EQ(count_different(values_of(get(result)), forward), 0) << one.outputs;
    DAMASCENE_DISPATCH(convolve, context(),
                       Convolution{own_input, weights.data(), nullptr, own_gate.data(), result});
    EXPECT_EQ(count_different(values_of(get(result)), back), 0) << one.outputs;
  }
}

TEST_P(Convolutions, GradientsEqualTheDefinitionAtOddSizes) {
  for (const Case& one : odd_cases) {
    const auto input = whole_numbers(one.shape, 4);
    const auto gradient = whole_numbers(one.output_shape(), 5);
    std::vector<double> expected(one.weight_count() + one.outputs);
    one.for_each_product([&](Index from, Index weight, Index to) {
      expected[weight] += input.data()[from] * gradient.data()[to] / gradient_unit;
    });
    for (Index i = 0; i < gradient.size(); ++i)
      expected[one.weight_count() + i % one.outputs] += gradient.data()[i] / gradient_unit;

    const auto sums = zeros<std::int64_t, 1>(context(), {std::ssize(expected)});
    DAMASCENE_DISPATCH(add_layer_gradient, context(),
                       LayerGradient{put(input), put(gradient), sums.data()});
    EXPECT_EQ(count_different(values_of(get(sums)), expected), 0) << one.outputs;
  }
}

TEST(ConvolutionPlans, FitEveryGpu) {
  for (const DeviceLimits& gpu : known_gpus()) {
    for (Index width = channel_group; width <= max_width; width += channel_group) {
      const LaunchPlan plan = plan_convolution({8, 1300, 1290, width}, width, gpu);
      EXPECT_EQ(plan.shared_bytes, 18 * 18 * 2 * width);
      EXPECT_EQ(plan.grid, (Shape<3>{81, 82, 8}));
      EXPECT_EQ(plan_layer_gradient({8, 256, 256, width}, width, gpu).shared_bytes, 27840);
    }
  }
}

}  // namespace
}  // namespace damascene::test

// These helpers make graphs with random weights, and run them on a back end and by definition.
#pragma once
#include "tests/network/definitions.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {

struct RandomGraph {
  explicit RandomGraph(const detail::Operator& first) { add(first, {}); }

  /// Appends a node with as many random parameters as its operator asks for, and returns its
  /// number.
  int add(const detail::Operator& op, const std::vector<int>& inputs) {
    std::vector<detail::TensorSpec> read(inputs.size());
    std::ranges::transform(inputs, read.begin(), [&](int input) { return specs.at(input); });
    const detail::TensorSpec spec =
        specs.emplace_back(std::visit([&](const auto& own) { return own.shape(read); }, op));
    const auto number = static_cast<int>(nodes.size());
    detail::Node& node =
        nodes.emplace_back(detail::Node{"layer" + std::to_string(number), op, inputs});
    const double bound =
        std::sqrt(4.0 * spec.channels / static_cast<double>(std::max<Index>(spec.weights, 1)));
    for (const double weight :
         values_of(random_array(Shape<1>{spec.weights}, 2 * number, -bound, bound)))
      node.weights.push_back(detail::to_half(static_cast<float>(weight)));
    for (const double bias :
         values_of(random_array(Shape<1>{spec.biases}, 2 * number + 1, -0.2, 0.2)))
      node.biases.push_back(static_cast<float>(bias));
    return number;
  }

  /// Appends the head that suits a tensor of full or half size.
  RandomGraph& end_with(int tensor) {
    add(detail::ops::Convolution{.outputs = specs.at(tensor).level == 0 ? 1 : 4, .relu = false},
        {tensor});
    return *this;
  }

  detail::SharedGraph graph() const {
    return std::make_shared<detail::Graph>(nodes, 1 << specs.back().level);
  }

  std::vector<detail::Node> nodes;
  std::vector<detail::TensorSpec> specs;
};

/// Returns a graph with every kind of layer of format 3. With a `stride` of 2 its head has half
/// size.
inline RandomGraph random_layers(int stride = 2) {
  using detail::ops::Convolution;
  RandomGraph graph(detail::ops::Unfold{3, 3, stride, 0.5F, 4});
  graph.add(Convolution{.outputs = 24, .kernel = 1}, {0});
  graph.add(Convolution{.outputs = 48, .stride = 2}, {1});
  graph.add(Convolution{.outputs = 8}, {2});
  graph.add(Convolution{.outputs = 48}, {3, 2});
  graph.add(Convolution{.outputs = 160, .kernel = 1, .stride = 2}, {4});
  graph.add(Convolution{.outputs = 48, .relu = false}, {5});
  graph.add(Convolution{.outputs = 48, .kernel = 1, .upsamples = true}, {4, 6});
  graph.add(Convolution{.outputs = 32}, {7});
  return graph.end_with(graph.add(Convolution{.outputs = 32, .upsamples = true}, {1, 8}));
}

/// A `TestBatch` feeds a graph in either form.
struct TestBatch {
  TestBatch(Context& context, View<const float, 4> images)
      : uploaded(upload(context, images)),
        feed{{images.shape(0), images.shape(1), images.shape(2)}, uploaded} {
    feed.write = [&context, images](const detail::Tensor& tensor) {
      const Index pixels = images.shape(1) * images.shape(2), channels = tensor.channels;
      std::vector<float> floats(images.shape(0) * pixels * channels);
      std::vector<detail::Half> halves(floats.size());
      for (Index i = 0; i < images.size(); ++i) {
        const Index c = i % images.shape(3), pixel = i / images.shape(3) % pixels,
                    image = i / images.shape(3) / pixels;
        floats[(image * pixels + pixel) * channels + c] = images.data()[i];
        halves[((image * channels + c) / 8 * pixels + pixel) * 8 + c % 8] =
            detail::to_half(images.data()[i]);
      }
      const bool is_half = tensor.type == detail::DataType::float16;
      detail::executor_of(context).copy(is_half ? static_cast<void*>(halves.data()) : floats.data(),
                                        tensor.data, tensor.bytes(), Memory::host);
    };
  }

  Array<float, 4> uploaded;
  detail::Feed feed;
};

inline Array<float, 3> logits_of(Context& context, const detail::SharedGraph& graph,
                                 View<const float, 4> images) {
  const TestBatch batch(context, images);
  Array<float, 3> logits(batch.feed.shape);
  detail::run_graph(context, graph, batch.feed, [&](detail::Logits found) {
    const View<const float, 1> head(static_cast<float*>(found.head.data), {found.head.bytes() / 4},
                                    context.memory());
    const Array<float, 1> on_host = download(context, head);
    found.head.data = on_host.data();
    for (int i = 0; i < logits.size(); ++i)
      logits.data()[i] =
          found(i / logits.stride(0), i / logits.stride(1) % logits.shape(1), i % logits.shape(2));
  });
  return logits;
}

inline std::vector<double> parameters_of(const std::vector<detail::Node>& nodes) {
  std::vector<double> parameters;
  for (const detail::Node& node : nodes) {
    std::ranges::transform(node.weights, std::back_inserter(parameters), detail::to_float);
    parameters.insert(parameters.end(), node.biases.begin(), node.biases.end());
  }
  return parameters;
}

inline Array<double, 3> defined_logits(const detail::Graph& graph,
                                       const std::vector<double>& parameters,
                                       View<const float, 4> images) {
  const std::vector<double> batch = values_of(images);
  std::vector<Array<double, 4>> tensors;
  for (const detail::Node& node : graph.nodes()) {
    const auto number = static_cast<int>(tensors.size());
    const detail::TensorSpec& spec = graph.spec(number);
    const double* own = parameters.data() + graph.first_parameter(number);
    Operands in{{}, own, own + spec.weights};
    for (const int input : node.inputs) in.inputs.emplace_back(tensors[input].view());
    if (number == 0) in.inputs.emplace_back(batch.data(), images.shape());
    const Index height = ((images.shape(1) - 1) >> spec.level) + 1,
                width = ((images.shape(2) - 1) >> spec.level) + 1;
    const View<double, 4> result =
        tensors.emplace_back(Shape<4>{images.shape(0), height, width, spec.channels});
    for (Index i = 0; i < result.size(); ++i) {
      const Index pixel = i / spec.channels;
      const Place at{pixel / width / height, pixel / width % height, pixel % width,
                     i % spec.channels};
      result.data()[i] = std::visit([&](const auto& op) { return defined(op, in, at); }, node.op);
    }
  }
  const Index side = graph.depth_to_space();
  Array<double, 3> logits({images.shape(0), images.shape(1), images.shape(2)});
  for (Index i = 0; i < logits.size(); ++i) {
    const Index y = i / logits.shape(2) % logits.shape(1), x = i % logits.shape(2);
    logits.data()[i] =
        tensors.back()(i / logits.stride(0), y / side, x / side, y % side * side + x % side);
  }
  return logits;
}

inline Array<double, 3> defined_logits(const detail::Graph& graph, View<const float, 4> images) {
  return defined_logits(graph, parameters_of(graph.nodes()), images);
}

inline double defined_loss(View<const double, 3> logits, View<const float, 3> targets) {
  double sum = 0;
  for (Index i = 0; i < logits.size(); ++i) {
    const double logit = logits.data()[i], target = targets.data()[i];
    sum += target < 0 ? 0 : std::log1p(std::exp(logit)) - target * logit;
  }
  return sum / static_cast<double>(targets.size());
}

}  // namespace damascene::test

// A convolution is products of a few pixels' inputs with the weights. The inputs are first
// gathered, or put through Winograd's transform, into panels that the one kernel reads in order.
#include "packing_cpu.hpp"

namespace damascene::detail::cpu {
namespace {

/// A panel holds the inputs of this many items, as [input / 16][item][input % 16]. An item is a
/// pixel, or one of Winograd's blocks of 2x2 pixels.
constexpr int panel_items = 12;
/// A task takes up to this many panels, which then share each part of the weights in the cache.
constexpr int max_panels = 3;
/// The products of this many outputs are formed before they are finished.
constexpr int block_outputs = 2 * channel_group;
constexpr int panel_step = panel_items * channel_group;

/// `Tasks` divides a convolution's work among the threads. No sum depends on how it does so.
struct Tasks {
  Tasks(const Context& context, const Packing& layer, const Tensor& output)
      : across(divide_up(output.width, layer.uses_winograd ? 2 : 1)),
        down(divide_up(output.height, layer.uses_winograd ? 2 : 1)),
        items(Index{output.images} * down * across),
        matrices(layer.uses_winograd ? winograd_products : 1),
        depth(layer.inputs * (layer.uses_winograd ? 1 : layer.tap_count())) {
    const Index threads = context.state().threads;
    panels =
        static_cast<int>(std::clamp<Index>(items / panel_items / (4 * threads), 1, max_panels));
    runs = divide_up(items, Index{panels} * panel_items);
    // A small tensor has too few items for all threads, so they also divide its outputs.
    parts = std::clamp<Index>(threads / runs, 1, divide_up(layer.outputs, block_outputs));
  }

  /// The gap keeps the matrices' starts in different sets of the cache.
  Index matrix_floats() const { return Index{panels} * panel_items * depth + channel_group; }
  Index product_floats() const {
    return Index{panels} * panel_items * block_outputs + channel_group;
  }
  std::size_t scratch_bytes() const {
    return sizeof(float) * matrices * (matrix_floats() + product_floats());
  }

  int across, down;
  Index items;
  int matrices, depth, panels = 0;
  Index runs = 0, parts = 0;
};

/// Writes `Vectors` vectors of products for each item of a panel, as [item][`block_outputs`].
template <class Unit, int Vectors>
void multiply(const float* panel, const float* weights, int depth, float* products) {
  using Vector = Floats<Unit::lanes>;
  constexpr int rows = Unit::registers >= 32 ? panel_items : panel_items / 2;
  // The second vector lies in the next group of 16 outputs if the first fills its own.
  const Index second = Unit::lanes == channel_group ? Index{depth} * channel_group : Unit::lanes;
  for (int first = 0; first < panel_items; first += rows) {
    Vector sums[rows][Vectors] = {};
    const float* values = panel + first * channel_group;
    const float* factors = weights;
    for (int group = 0; group < depth / channel_group; ++group, values += panel_step) {
      DAMASCENE_KEEP_LOOP
      for (int input = 0; input < channel_group; ++input, factors += channel_group) {
        Vector columns[Vectors];
        DAMASCENE_UNROLL
        for (int v = 0; v < Vectors; ++v)
          columns[v] = in_register(load<Vector>(factors + v * second));
        DAMASCENE_UNROLL
        for (int row = 0; row < rows; ++row) {
          DAMASCENE_UNROLL
          for (int v = 0; v < Vectors; ++v)
            sums[row][v] += values[row * channel_group + input] * columns[v];
        }
      }
    }
    DAMASCENE_UNROLL
    for (int row = 0; row < rows; ++row) {
      DAMASCENE_UNROLL
      for (int v = 0; v < Vectors; ++v)
        store(products + (first + row) * block_outputs + v * Unit::lanes, sums[row][v]);
    }
  }
}

/// A `Task` computes some outputs of a run of items.
template <class Unit>
class Task {
 public:
  Task(const ConvolutionProblem& problem, const Packing& layer, const float* packed,
       const Tasks& tasks, Index run, float* scratch)
      : problem_(problem),
        layer_(layer),
        biases_(packed),
        tasks_(tasks),
        count_(static_cast<int>(min<Index>(tasks.items - run * tasks.panels * panel_items,
                                           tasks.panels * panel_items))),
        panels_(scratch),
        products_(scratch + tasks.matrices * tasks.matrix_floats()) {
    const Index first = run * tasks.panels * panel_items, row = first / tasks.across;
    Place at{static_cast<int>(row / tasks.down), static_cast<int>(row % tasks.down),
             static_cast<int>(first % tasks.across)};
    // The last panel is filled up with copies, so that no product meets stale memory.
    for (int item = 0; item < round_up(count_, panel_items); ++item) {
      places_[item] = at;
      if (item + 1 >= count_ || ++at.x < tasks.across) continue;
      at = at.y + 1 < tasks.down ? Place{at.image, at.y + 1, 0} : Place{at.image + 1, 0, 0};
    }
  }

  void compute(Index part) const {
    for (int item = 0; item < round_up(count_, panel_items); ++item)
      layer_.uses_winograd ? transform_inputs(item) : gather_inputs(item);
    for (int first = static_cast<int>(part) * block_outputs; first < layer_.outputs;
         first += tasks_.parts * block_outputs) {
      const int outputs = min(layer_.outputs - first, block_outputs);
      multiply_all(first, outputs);
      for (int item = 0; item < count_; ++item)
        layer_.uses_winograd ? finish_block(item, first, outputs)
                             : finish_pixel(item, first, outputs);
    }
  }

 private:
  static constexpr int lanes = Unit::lanes;
  using Vector = Floats<lanes>;
  struct Place {
    int image, y, x;
  };

  /// Returns a pixel's inputs, or zeros beyond the border.
  const float* inputs_at(int image, int y, int x) const {
    alignas(64) static constexpr float zeros[1024] = {};
    const Tensor& input = problem_.input;
    return within(y, input.height) && within(x, input.width) ? input.floats(image, y, x) : zeros;
  }

  float* slot_of(int item, int input) const {
    return panels_ +
           (Index{item / panel_items} * tasks_.depth / channel_group + input / channel_group) *
               panel_step +
           item % panel_items * channel_group + input % channel_group;
  }

  void gather_inputs(int item) const {
    const Place at = places_[item];
    const int kernel = layer_.filter.kernel, inputs = layer_.inputs;
    for (int index = 0; index < layer_.tap_count(); ++index) {
      const int tap = layer_.tap(index);
      const float* pixel = inputs_at(at.image, at.y * problem_.stride + tap / kernel - kernel / 2,
                                     at.x * problem_.stride + tap % kernel - kernel / 2);
      float* slot = slot_of(item, index * inputs);
      for (int input = 0; input < inputs; input += channel_group, slot += panel_step)
        std::memcpy(slot, pixel + input, sizeof(float) * channel_group);
    }
  }

  /// Computes B^T d B for the 4x4 inputs d of a block.
  void transform_inputs(int item) const {
    const Place at = places_[item];
    const float* pixels[16];
    for (int i = 0; i < 16; ++i)
      pixels[i] = inputs_at(at.image, 2 * at.y - 1 + i / 4, 2 * at.x - 1 + i % 4);
    const Index step = tasks_.matrix_floats();
    const int inputs = layer_.inputs;
    for (int input = 0; input < inputs; input += lanes) {
      Vector rows[4][4];
      DAMASCENE_UNROLL
      for (int column = 0; column < 4; ++column) {
        const auto d = [&](int row) { return load<Vector>(pixels[4 * row + column] + input); };
        rows[0][column] = d(0) - d(2);
        rows[1][column] = d(1) + d(2);
        rows[2][column] = d(2) - d(1);
        rows[3][column] = d(1) - d(3);
      }
      float* slot = slot_of(item, input);
      DAMASCENE_UNROLL
      for (const auto& d : rows) {
        store(slot, d[0] - d[2]);
        store(slot + step, d[1] + d[2]);
        store(slot + 2 * step, d[2] - d[1]);
        store(slot + 3 * step, d[1] - d[3]);
        slot += 4 * step;
      }
    }
  }

  void multiply_all(int first_output, int outputs) const {
    const int depth = tasks_.depth;
    for (int matrix = 0; matrix < tasks_.matrices; ++matrix) {
      for (int done = 0; done < outputs; done += 2 * lanes) {
        const int output = first_output + done;
        const float* weights =
            biases_ + layer_.outputs +
            (Index{matrix} * layer_.outputs + output / channel_group * channel_group) * depth +
            output % channel_group;
        for (int item = 0; item < count_; item += panel_items) {
          const float* panel = panels_ + matrix * tasks_.matrix_floats() + Index{item} * depth;
          float* products =
              products_ + matrix * tasks_.product_floats() + item * block_outputs + done;
          if (lanes == channel_group && outputs == channel_group) {
            multiply<Unit, 1>(panel, weights, depth, products);
          } else {
            multiply<Unit, 2>(panel, weights, depth, products);
          }
        }
      }
    }
  }

  void finish_pixel(int item, int first_output, int outputs) const {
    const Place at = places_[item];
    for (int done = 0; done < outputs; done += lanes)
      finish(at.image, at.y, at.x, first_output + done,
             load<Vector>(products_ + item * block_outputs + done));
  }

  /// Computes A^T m A for the 4x4 products m of a block.
  void finish_block(int item, int first_output, int outputs) const {
    const Place at = places_[item];
    const Index step = tasks_.product_floats();
    for (int done = 0; done < outputs; done += lanes) {
      const float* products = products_ + item * block_outputs + done;
      Vector rows[2][4];
      DAMASCENE_UNROLL
      for (int column = 0; column < 4; ++column) {
        const auto m = [&](int row) { return load<Vector>(products + (4 * row + column) * step); };
        rows[0][column] = m(0) + m(1) + m(2);
        rows[1][column] = m(1) - m(2) - m(3);
      }
      DAMASCENE_UNROLL
      for (int dy = 0; dy < 2; ++dy) {
        const Vector* m = rows[dy];
        const int y = 2 * at.y + dy, x = 2 * at.x;
        if (y == problem_.output.height) break;
        finish(at.image, y, x, first_output + done, m[0] + m[1] + m[2]);
        if (x + 1 < problem_.output.width)
          finish(at.image, y, x + 1, first_output + done, m[1] - m[2] - m[3]);
      }
    }
  }

  Vector residual_at(int image, int y, int x, int output) const {
    const Tensor& residual = problem_.residual;
    const auto at = [&](int row, int column) {
      return load<Vector>(residual.floats(image, row, column) + output);
    };
    if (!problem_.upsamples) return at(y, x);
    const int row = ops::nearer_cell(y, residual.height),
              column = ops::nearer_cell(x, residual.width);
    return 0.5625F * at(y / 2, x / 2) + 0.1875F * (at(y / 2, column) + at(row, x / 2)) +
           0.0625F * at(row, column);
  }

  void finish(int image, int y, int x, int output, Vector sums) const {
    sums += load<Vector>(biases_ + output);
    if (problem_.residual.data != nullptr) sums += residual_at(image, y, x, output);
    if (problem_.relu) sums = sums > 0 ? sums : Vector{};
    float* values = problem_.output.floats(image, y, x);
    if (problem_.output.channels >= channel_group) return store(values + output, sums);
    for (int i = 0; output == 0 && i < problem_.output.channels; ++i) values[i] = sums[i];
  }

  // These are copies, which the compiler knows that no store can change.
  const ConvolutionProblem problem_;
  const Packing layer_;
  const float* biases_;
  const Tasks tasks_;
  int count_;
  float* panels_;
  float* products_;
  Place places_[max_panels * panel_items];
};

}  // namespace

Workspace convolution_workspace(const Context& context, const ConvolutionProblem& problem) {
  const Tasks tasks(context, Packing(problem), problem.output);
  return {scratch_bytes(context, tasks.runs * tasks.parts, tasks.scratch_bytes())};
}

void convolve(Context& context, const Call& call, const ConvolutionProblem& problem) {
  const Packing layer(problem);
  const float* packed = layer.packed(call);
  const Tasks tasks(context, layer, problem.output);
  parallel_with_scratch(context, tasks.runs * tasks.parts, tasks.scratch_bytes(),
                        [&](Index index, void* scratch) {
                          vectorised([&]<class Unit>(Unit) {
                            Task<Unit>(problem, layer, packed, tasks, index / tasks.parts,
                                       static_cast<float*>(scratch))
                                .compute(index % tasks.parts);
                          });
                        });
}

}  // namespace damascene::detail::cpu

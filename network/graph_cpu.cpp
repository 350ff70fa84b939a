// Every layer is products of a few pixels' inputs with the weights. The inputs are first gathered,
// or put through Winograd's transform, into panels that the one kernel reads in order. Tensors lie
// as [y][x][channel].
#include "core/context_state.hpp"
#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "graph_weights.hpp"

namespace damascene::detail::cpu {
namespace {

/// A panel holds the inputs of this many items, as [input / 16][item][input % 16]. An item is a
/// pixel, or one of Winograd's blocks of 2x2 pixels.
constexpr int panel_items = 12;
/// A task takes up to this many panels, which then share each part of the weights in the cache.
constexpr int max_panels = 3;
/// The products of this many outputs are formed before they are finished.
constexpr int block_outputs = 2 * channel_step;
constexpr int panel_step = panel_items * channel_step;

struct Problem {
  const CpuLayer& layer;
  const CpuLayerWeights& weights;
  View<const float, 3> input;
  View<const float, 3> addend;
  View<float, 3> output;  ///< The head's has one channel.
  Shape<2> size;          ///< The convolution's result has this size.
};

/// `Tasks` divides a layer's work among the threads. No sum depends on how it does so.
struct Tasks {
  Tasks(const Context& context, const CpuLayer& layer, const Shape<2>& size)
      : across(uses_winograd(layer) ? divide_up(size[1], 2) : size[1]),
        items(across * (uses_winograd(layer) ? divide_up(size[0], 2) : size[0])),
        matrices(uses_winograd(layer) ? winograd_products : 1),
        depth(layer.inputs * (uses_winograd(layer) ? 1 : layer.tap_count())) {
    const Index threads = context.state().threads;
    panels =
        static_cast<int>(std::clamp<Index>(items / panel_items / (4 * threads), 1, max_panels));
    runs = divide_up(items, Index{panels} * panel_items);
    // A small tensor has too few items for all threads, so they also divide its outputs.
    parts = std::clamp<Index>(threads / runs, 1, divide_up(layer.outputs, block_outputs));
  }

  /// The gap keeps the matrices' starts in different sets of the cache.
  Index matrix_floats() const { return Index{panels} * panel_items * depth + channel_step; }
  Index product_floats() const {
    return Index{panels} * panel_items * block_outputs + channel_step;
  }
  std::size_t scratch_bytes() const {
    return sizeof(float) * matrices * (matrix_floats() + product_floats());
  }

  Index across, items;
  int matrices, depth, panels = 0;
  Index runs = 0, parts = 0;
};

/// Writes `Vectors` vectors of products for each item of a panel, as [item][`block_outputs`].
template <class Unit, int Vectors>
void multiply(const float* panel, const float* weights, int depth, float* products) {
  using Vector = Floats<Unit::lanes>;
  constexpr int rows = Unit::registers >= 32 ? panel_items : panel_items / 2;
  // The second vector lies in the next group of 16 outputs if the first fills its own.
  const Index second = Unit::lanes == channel_step ? Index{depth} * channel_step : Unit::lanes;
  for (int first = 0; first < panel_items; first += rows) {
    Vector sums[rows][Vectors] = {};
    const float* values = panel + first * channel_step;
    const float* factors = weights;
    for (int group = 0; group < depth / channel_step; ++group, values += panel_step) {
      DAMASCENE_KEEP_LOOP
      for (int input = 0; input < channel_step; ++input, factors += channel_step) {
        Vector columns[Vectors];
        DAMASCENE_UNROLL
        for (int v = 0; v < Vectors; ++v)
          columns[v] = in_register(load<Vector>(factors + v * second));
        DAMASCENE_UNROLL
        for (int row = 0; row < rows; ++row) {
          DAMASCENE_UNROLL
          for (int v = 0; v < Vectors; ++v)
            sums[row][v] += values[row * channel_step + input] * columns[v];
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
  Task(const Problem& problem, const Tasks& tasks, Index run, float* scratch)
      : problem_(problem),
        layer_(problem.layer),
        tasks_(tasks),
        first_(run * tasks.panels * panel_items),
        count_(static_cast<int>(min<Index>(tasks.items - first_, tasks.panels * panel_items))),
        panels_(scratch),
        products_(scratch + tasks.matrices * tasks.matrix_floats()) {}

  void compute(Index part) const {
    // The last panel is filled up with copies, so that no product meets stale memory.
    for (int item = 0; item < round_up(count_, panel_items); ++item)
      uses_winograd(layer_) ? transform_inputs(item) : gather_inputs(item);
    for (int first = static_cast<int>(part) * block_outputs; first < layer_.outputs;
         first += tasks_.parts * block_outputs) {
      const int outputs = min(layer_.outputs - first, block_outputs);
      multiply_all(first, outputs);
      for (int item = 0; item < count_; ++item)
        uses_winograd(layer_) ? finish_block(item, first, outputs)
                              : finish_pixel(item, first, outputs);
    }
  }

 private:
  static constexpr int lanes = Unit::lanes;
  using Vector = Floats<lanes>;
  struct Place {
    Index y, x;
  };

  Place place_of(int item) const {
    const Index index = first_ + min(item, count_ - 1);
    return {index / tasks_.across, index % tasks_.across};
  }

  /// Returns a pixel's inputs, or zeros beyond the border.
  const float* inputs_at(Index y, Index x) const {
    alignas(64) static constexpr float zeros[1024] = {};
    const View<const float, 3>& input = problem_.input;
    return within(y, input.shape(0)) && within(x, input.shape(1)) ? &input(y, x, 0) : zeros;
  }

  float* slot_of(int item, int input) const {
    return panels_ +
           (Index{item / panel_items} * tasks_.depth / channel_step + input / channel_step) *
               panel_step +
           item % panel_items * channel_step + input % channel_step;
  }

  void gather_inputs(int item) const {
    const Place at = place_of(item);
    const int kernel = layer_.kernel, inputs = layer_.inputs;
    for (int index = 0; index < layer_.tap_count(); ++index) {
      const int tap = layer_.tap(index);
      const float* pixel = inputs_at(at.y * layer_.stride + tap / kernel - kernel / 2,
                                     at.x * layer_.stride + tap % kernel - kernel / 2);
      float* slot = slot_of(item, index * inputs);
      for (int input = 0; input < inputs; input += channel_step, slot += panel_step)
        std::memcpy(slot, pixel + input, sizeof(float) * channel_step);
    }
  }

  /// Computes B^T d B for the 4x4 inputs d of a block.
  void transform_inputs(int item) const {
    const Place at = place_of(item);
    const float* pixels[16];
    for (int i = 0; i < 16; ++i) pixels[i] = inputs_at(2 * at.y - 1 + i / 4, 2 * at.x - 1 + i % 4);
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
            problem_.weights.weights +
            (Index{matrix} * layer_.outputs + output / channel_step * channel_step) * depth +
            output % channel_step;
        for (int item = 0; item < count_; item += panel_items) {
          const float* panel = panels_ + matrix * tasks_.matrix_floats() + Index{item} * depth;
          float* products =
              products_ + matrix * tasks_.product_floats() + item * block_outputs + done;
          if (lanes == channel_step && outputs == channel_step) {
            multiply<Unit, 1>(panel, weights, depth, products);
          } else {
            multiply<Unit, 2>(panel, weights, depth, products);
          }
        }
      }
    }
  }

  void finish_pixel(int item, int first_output, int outputs) const {
    const Place at = place_of(item);
    for (int done = 0; done < outputs; done += lanes)
      finish(at.y, at.x, first_output + done,
             load<Vector>(products_ + item * block_outputs + done));
  }

  /// Computes A^T m A for the 4x4 products m of a block.
  void finish_block(int item, int first_output, int outputs) const {
    const Place at = place_of(item);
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
        const Index y = 2 * at.y + dy, x = 2 * at.x;
        if (y == problem_.size[0]) break;
        finish(y, x, first_output + done, m[0] + m[1] + m[2]);
        if (x + 1 < problem_.size[1]) finish(y, x + 1, first_output + done, m[1] - m[2] - m[3]);
      }
    }
  }

  Vector addend_at(Index y, Index x, int output) const {
    const View<const float, 3>& addend = problem_.addend;
    const auto at = [&](Index row, Index column) {
      return load<Vector>(&addend(row, column, output));
    };
    if (!layer_.source.upsamples) return at(y, x);
    const Index row = nearer_cell(y, addend.shape(0)), column = nearer_cell(x, addend.shape(1));
    return 0.5625F * at(y / 2, x / 2) + 0.1875F * (at(y / 2, column) + at(row, x / 2)) +
           0.0625F * at(row, column);
  }

  void finish(Index y, Index x, int output, Vector sums) const {
    sums += load<Vector>(&problem_.weights.biases[output]);
    if (layer_.source.addend) sums += addend_at(y, x, output);
    if (layer_.source.relu) sums = sums > 0 ? sums : Vector{};
    if (!layer_.is_head) return store(&problem_.output(y, x, output), sums);
    if (output > 0) return;
    const int side = layer_.source.outputs == 4 ? 2 : 1;
    for (int i = 0; i < side * side; ++i)
      problem_.output(side * y + i / 2, side * x + i % 2, 0) = sums[i];
  }

  const Problem& problem_;
  const CpuLayer& layer_;
  const Tasks& tasks_;
  Index first_;
  int count_;
  float* panels_;
  float* products_;
};

void write_patches(Context& context, const PatchReader& reader, View<float, 3> patches) {
  const int taps = reader.kernel * reader.kernel;
  const View<const float, 3>& image = reader.image;
  // This gives what the reader does, without its divisions for every value.
  parallel_for(context, patches.shape(0), [&](Index y) {
    std::fill_n(&patches(y, 0, 0), patches.stride(0), 0.0F);
    const Index channel_stride = image.shape(2) == 1 ? 0 : image.stride(2);
    for (int tap = 0; tap < taps; ++tap) {
      const Index row = y * reader.stride + tap / reader.kernel - reader.kernel / 2;
      const Index shift = tap % reader.kernel - reader.kernel / 2;
      for (Index x = 0; within(row, image.shape(0)) && x < patches.shape(1); ++x) {
        if (!within(x * reader.stride + shift, image.shape(1))) continue;
        const float* pixel = &image(row, x * reader.stride + shift, 0);
        float* values = &patches(y, x, tap * reader.channels);
        for (int channel = 0; channel < reader.channels; ++channel)
          values[channel] = (pixel[channel * channel_stride] - reader.mean) * reader.scale;
      }
    }
  });
}

}  // namespace

Index layer_scratch_bytes(const Context& context, const Graph& graph, const Arena& arena) {
  Index most = 0;
  for (int number = 0; number < std::ssize(graph.layers()); ++number) {
    const CpuLayer layer(graph, number, arena);
    const Tasks tasks(context, layer, arena.result_size(layer, number));
    most = max(most, scratch_bytes(context, tasks.runs * tasks.parts, tasks.scratch_bytes()));
  }
  return most;
}

void run_layers(Context& context, const SharedGraph& graph, View<const float, 3> image,
                const Arena& arena, std::byte* memory) {
  const auto tensor = [&](int index) {
    const auto& [size, channels, offset] = arena.tensors[index];
    return View<float, 3>(reinterpret_cast<float*>(memory + offset), {size[0], size[1], channels});
  };
  write_patches(context, patches_of(*graph, image), tensor(0));
  for (int number = 0; number < std::ssize(graph->layers()); ++number) {
    const CpuLayer layer(*graph, number, arena);
    const Problem problem{layer,
                          graph->prepared().for_cpu(context, *graph, layer.taps)[number],
                          tensor(layer.source.input),
                          tensor(layer.source.addend.value_or(0)),
                          tensor(number + 1),
                          arena.result_size(layer, number)};
    const Tasks tasks(context, layer, problem.size);
    parallel_with_scratch(
        context, tasks.runs * tasks.parts, tasks.scratch_bytes(), [&](Index index, void* scratch) {
          vectorised([&]<class Unit>(Unit) {
            Task<Unit>(problem, tasks, index / tasks.parts, static_cast<float*>(scratch))
                .compute(index % tasks.parts);
          });
        });
  }
}

}  // namespace damascene::detail::cpu

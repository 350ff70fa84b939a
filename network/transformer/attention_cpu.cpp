// A vector's lanes are queries. So the softmax needs no sum across lanes, and the keys and the
// values are read where they lie. It runs over a few keys at a time, and rescales its sums as it
// goes.
#include <algorithm>
#include <numbers>

#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "network/ops/attention.hpp"

namespace damascene::detail::cpu {
namespace {

constexpr int task_queries = 96;
constexpr int chunk_keys = 48;

/// The last axis of each array is the task's queries.
struct AttentionScratch {
  float queries[head_channels][task_queries];
  float sums[head_channels][task_queries];
  float scores[chunk_keys][task_queries];
  float highest[task_queries], total[task_queries];
};

/// Returns 2 to a power that is at most 0, within 4e-6 of the result.
template <int Lanes>
Floats<Lanes> power_of_two(Floats<Lanes> power) {
  // Results that are smaller would only make denormal products, which are slow.
  power = power > -60 ? power : Floats<Lanes>{} - 60;
  const auto whole = __builtin_convertvector(power - 0.5F, Ints<Lanes>);
  const Floats<Lanes> x =
      (power - __builtin_convertvector(whole, Floats<Lanes>)) * std::numbers::ln2_v<float>;
  const Floats<Lanes> rest =
      1 + x * (1 + x * (1.0F / 2 + x * (1.0F / 6 + x * (1.0F / 24 + x * (1.0F / 120)))));
  const Ints<Lanes> exponent = (whole + 127) << 23;
  return rest * load<Floats<Lanes>>(&exponent);
}

/// An `AttentionTask` is one head's work for a run of one image's queries.
template <class Unit>
class AttentionTask {
 public:
  AttentionTask(const Tensor& input, int image, int head, AttentionScratch& scratch)
      : tokens_(input.height * input.width),
        pitch_(input.channels),
        first_(input.floats(image, 0, 0) + Index{head} * head_channels),
        scratch_(scratch) {}

  void run(int first_query, float* output) const {
    const float scale = std::numbers::log2e_v<float> / std::sqrt(float{head_channels});
    for (int query = 0; query < task_queries; ++query) {
      const float* own = token(first_query + query);
      for (int channel = 0; channel < head_channels; ++channel) {
        scratch_.queries[channel][query] = scale * own[channel];
        scratch_.sums[channel][query] = 0;
      }
      scratch_.highest[query] = -INFINITY;
      scratch_.total[query] = 0;
    }
    const int queries = min(tokens_ - first_query, task_queries);
    for (int key = 0; key < tokens_; key += chunk_keys) {
      for (int query = 0; query < queries; query += vectors * lanes) add_chunk(key, query);
    }
    for (int query = 0; query < queries; ++query) {
      float* own = output + (first_query + query) * (pitch_ / 3);
      for (int channel = 0; channel < head_channels; ++channel)
        own[channel] = scratch_.sums[channel][query] / scratch_.total[query];
    }
  }

 private:
  static constexpr int lanes = Unit::lanes, rows = 4, vectors = 3;
  using Vector = Floats<lanes>;
  using Tile = Vector[rows][vectors];

  const float* token(int number) const { return first_ + min(number, tokens_ - 1) * pitch_; }

  /// Adds `factor(row, step)` times the rows of `matrix` to the tile.
  template <class Factor>
  static void multiply(const Factor& factor, const float* matrix, int steps, Tile& tile) {
    DAMASCENE_KEEP_LOOP
    for (int step = 0; step < steps; ++step, matrix += task_queries) {
      Vector columns[vectors];
      DAMASCENE_UNROLL
      for (int v = 0; v < vectors; ++v) columns[v] = in_register(load<Vector>(matrix + v * lanes));
      DAMASCENE_UNROLL
      for (int i = 0; i < rows * vectors; ++i)
        tile[i / vectors][i % vectors] += factor(i / vectors, step) * columns[i % vectors];
    }
  }

  static void store_tile(const Tile& tile, float* first) {
    DAMASCENE_UNROLL
    for (int i = 0; i < rows * vectors; ++i)
      store(first + i / vectors * task_queries + i % vectors * lanes,
            tile[i / vectors][i % vectors]);
  }

  /// Turns a vector's scores into weights, and returns the factor on its earlier sums.
  Vector weigh(int keys, int query) const {
    const auto before = load<Vector>(scratch_.highest + query);
    Vector highest = before;
    for (int key = 0; key < keys; ++key) {
      const auto score = load<Vector>(scratch_.scores[key] + query);
      highest = score > highest ? score : highest;
    }
    const Vector fading = power_of_two<lanes>(before - highest);
    Vector total = fading * load<Vector>(scratch_.total + query);
    for (int key = 0; key < keys; ++key) {
      const Vector weight =
          power_of_two<lanes>(load<Vector>(scratch_.scores[key] + query) - highest);
      store(scratch_.scores[key] + query, weight);
      total += weight;
    }
    store(scratch_.highest + query, highest);
    store(scratch_.total + query, total);
    return fading;
  }

  void add_chunk(int first_key, int query) const {
    const int keys = min(tokens_ - first_key, chunk_keys);
    for (int key = 0; key < keys; key += rows) {
      const float* own[rows];
      for (int row = 0; row < rows; ++row) {
        own[row] = token(first_key + key + row) + pitch_ / 3;
        prefetch<head_channels>(own[row] + pitch_ / 3);
        prefetch<head_channels>(token(first_key + key + row + rows) + pitch_ / 3);
      }
      Tile tile = {};
      multiply([&](int row, int channel) { return own[row][channel]; }, scratch_.queries[0] + query,
               head_channels, tile);
      store_tile(tile, scratch_.scores[key] + query);
    }
    Vector fading[vectors];
    for (int v = 0; v < vectors; ++v) fading[v] = weigh(keys, query + v * lanes);
    for (int channel = 0; channel < head_channels; channel += rows) {
      const float* values = token(first_key) + pitch_ / 3 * 2 + channel;
      Tile tile;
      DAMASCENE_UNROLL
      for (int i = 0; i < rows * vectors; ++i) {
        const int row = i / vectors, v = i % vectors;
        tile[row][v] = fading[v] * load<Vector>(scratch_.sums[channel + row] + query + v * lanes);
      }
      multiply([&](int row, int key) { return values[key * pitch_ + row]; },
               scratch_.scores[0] + query, keys, tile);
      store_tile(tile, scratch_.sums[channel] + query);
    }
  }

  int tokens_;
  Index pitch_;
  const float* first_;
  AttentionScratch& scratch_;
};

/// Counts the images, the heads and the runs of queries.
Shape<3> attention_tasks(const Tensor& output) {
  return {output.images, output.channels / head_channels,
          divide_up(output.height * output.width, task_queries)};
}

}  // namespace

Workspace attention_workspace(const Context& context, const Tensor& output) {
  const auto [images, heads, runs] = attention_tasks(output);
  return {scratch_bytes(context, images * heads * runs, sizeof(AttentionScratch))};
}

void attend(Context& context, const Tensor& input, const Tensor& output) {
  const Shape<3> tasks = attention_tasks(output);
  const auto run = [&](Index task, void* scratch) {
    const auto image = static_cast<int>(task / tasks[2] / tasks[1]);
    const auto head = static_cast<int>(task / tasks[2] % tasks[1]);
    vectorised([&]<class Unit>(Unit) {
      AttentionTask<Unit>(input, image, head, *static_cast<AttentionScratch*>(scratch))
          .run(static_cast<int>(task % tasks[2]) * task_queries,
               output.floats(image, 0, 0) + Index{head} * head_channels);
    });
  };
  parallel_with_scratch(context, tasks[0] * tasks[1] * tasks[2], sizeof(AttentionScratch), run);
}

}  // namespace damascene::detail::cpu

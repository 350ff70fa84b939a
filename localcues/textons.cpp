#include <damascene/localcues.hpp>

#include "channels.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/staging.hpp"
#include "core/workspace.hpp"
#include "texton_ops.hpp"

namespace damascene {
namespace detail {
namespace {

constexpr const char* textons_stage = "textons";
constexpr Index iterations_per_round = 10;

struct FilterTable {
  explicit FilterTable(Context& context) : taps(upload_vector(context, filter_taps())) {}
  Array<FilterTap, 1> taps;
};

struct SampleTable {
  SampleTable(Context& context, const Shape<2>& size)
      : samples(upload_vector(context, texton_samples(size[0], size[1]))) {}
  Array<Index, 1> samples;
};

struct FilterInput {
  FilterInput(Context& context, View<const float, 2> gray)
      : pixels(context,
               {gray.shape(0) + 2 * PaddedGray::margin, gray.shape(1) + 2 * PaddedGray::margin}),
        view{pixels, gray.shape(1) + 2 * texton_border,
             resource<FilterTable>(context).taps.data()} {
    for_each_pixel(context, pixels.shape(), PadGray{gray, pixels});
  }

  Array<float, 2> pixels;
  PaddedGray view;
};

/// k-means runs in rounds over a sample that doubles, as in Berkeley's reference.
Index count_rounds(Index samples, Index clusters) {
  Index rounds = 1;
  while (samples >> rounds >= clusters) ++rounds;
  return rounds;
}

/// Returns the counts of the iterations that ran. A round ends once an iteration changes nothing.
std::vector<Index> changes_of_iterations_run(const std::vector<std::int32_t>& changes) {
  std::vector<Index> run;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (i % iterations_per_round == 0 || changes[i - 1] > 0) run.push_back(changes[i]);
  }
  return run;
}

Array<float, 2> used_centres(const std::vector<Texton>& textons) {
  const auto is_used = [](const Texton& texton) { return texton.responses[0] != INFINITY; };
  Array<float, 2> matrix({std::ranges::count_if(textons, is_used), filter_count});
  for (Index row = 0; row < matrix.shape(0); ++row)
    std::copy_n(textons[row].responses, filter_count, &matrix(row, 0));
  return matrix;
}

}  // namespace

Textons label_textons(Context& context, View<const float, 2> gray, View<std::uint8_t, 2> labels,
                      int count, const std::function<void()>& beside_clustering) {
  require_range(textons_stage, "the number of textons", count, 1, 256);
  const FilterInput input(context, gray);
  const View<const Index, 1> samples = resource<SampleTable>(context, gray.shape()).samples;
  const Array<float, 3> responses(context, {1, samples.size(), filter_count});
  DAMASCENE_DISPATCH(run_filters, context, FilterResponses{input.view, samples.data(), responses});
  // Responses are at most 1. The margin keeps the sums right for a caller's image in 0 to 65,535.
  const Lloyd lloyd(context, responses[0], count, std::vector<float>(filter_count, 32768));
  const auto counters =
      zeros<std::int32_t, 2>(context, {count_rounds(samples.size(), count), iterations_per_round});
  if (beside_clustering) executor_of(context).fork_side_stream();
  lloyd.iterate_on_doubling_sample(context, counters);
  // Queued any earlier, the other work would fill the GPU and keep k-means waiting for room.
  if (beside_clustering) executor_of(context).run_on_side_stream(beside_clustering);
  // The padding of a texton is loaded too.
  const auto textons = zeros<Texton, 1>(context, {count});
  const Array<std::uint8_t, 1> texton_of_cluster(context, {count});
  for_each_pixel(context, {count, filter_count},
                 ListTextons{lloyd.views(), textons.data(), texton_of_cluster.data()});
  const auto label = [&] {
    DAMASCENE_DISPATCH(run_filters, context, LabelPixels{input.view, textons, labels});
    for_each(context, {1, 1, samples.size()},
             LabelSamples{lloyd.views(), samples.data(), texton_of_cluster.data(), labels});
  };
  const auto [changes, found] = download_vectors(context, label, counters, textons);
  return {used_centres(found), changes_of_iterations_run(changes)};
}

Index textons_bytes(const Shape<2>& size, int count) {
  const Index samples = texton_sample_count(size[0], size[1]);
  return plane_bytes(with_margin(size, PaddedGray::margin)) + plane_bytes({samples, filter_count}) +
         Lloyd::bytes(samples, filter_count, count) + plane_bytes<Texton>({1, count});
}

Index texton_table_bytes(const Shape<2>& size) {
  // Each of the two scales has taps for half of a square.
  return plane_bytes<Index>({1, texton_sample_count(size[0], size[1])}) +
         plane_bytes<FilterTap>(with_margin({1, 1}, large_filter_radius));
}

}  // namespace detail

void filter_responses(Context& context, View<const float, 2> gray, View<float, 3> responses) {
  using namespace detail;
  const Staging staging(context, gray, responses);
  require_view(context, textons_stage, "gray", gray);
  require_view(context, textons_stage, "responses", responses,
               {gray.shape(0), gray.shape(1), filter_count});
  const FilterInput input(context, gray);
  DAMASCENE_DISPATCH(run_filters, context, FilterResponses{input.view, nullptr, responses});
}

Textons find_textons(Context& context, View<const float, 2> gray, View<std::uint8_t, 2> labels,
                     int count) {
  using namespace detail;
  const Staging staging(context, gray, labels);
  require_view(context, textons_stage, "gray", gray);
  require_view(context, textons_stage, "labels", labels, gray.shape());
  return label_textons(context, gray, labels, count, {});
}

}  // namespace damascene

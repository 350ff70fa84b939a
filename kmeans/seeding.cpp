#include "seeding.hpp"

#include "core/context_state.hpp"

namespace damascene::detail {

void seed_centres(Context& context, const LloydViews& views, std::uint64_t seed) {
  const auto [count, dimensions] = views.points.shape();
  const Array<float, 3> columns(context, {2, dimensions, seeding_columns});
  const Array<float, 1> nearest(context, {count});
  const Array<double, 2> potentials(context, {seeding_columns, divide_up(count, seeding_piece)});
  // The first step has one point in all its columns.
  const View<const float, 1> first = views.points[static_cast<Index>(seed % count)];
  copy(context,
       View<const float, 2>(first.data(), columns[0].shape(), {first.stride(0), 0}, first.memory()),
       columns[0]);
  for (Index cluster = 0; cluster < views.sizes.size(); ++cluster) {
    const SeedingStep step{.points = views.points,
                           .centres = views.centres,
                           .columns = columns[cluster % 2].data(),
                           .next_columns = columns[1 - cluster % 2].data(),
                           .nearest = nearest.data(),
                           .potentials = potentials,
                           .cluster = cluster,
                           .seed = seed};
    DAMASCENE_DISPATCH(run_seeding_step, context, step);
  }
}

}  // namespace damascene::detail

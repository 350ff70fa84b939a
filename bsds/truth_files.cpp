// This file reads ground truth from pictures, .mat files and vector files.
#include <cmath>

#include <fmt/format.h>

#include <damascene/geo.hpp>

#include "bsds/truth.hpp"
#include "io/files.hpp"
#include "io/scored_files.hpp"
#include "io/vector_labels.hpp"

namespace damascene::detail {
namespace {

namespace fs = std::filesystem;

/// Polygons alone are regions. Among lines they are only their outlines.
StoredTruth truth_in_vectors(const fs::path& file, const fs::path& image, bool is_shared) {
  if (image.empty()) throw_file_error(file, "vectors can only be laid on a map that is a file");
  VectorLabels labels = read_vector_labels(file, image, is_shared);
  if (std::ranges::count(bsds::elements_of(labels.lines), 0) == labels.lines.size())
    return {.regions = std::move(labels.areas)};
  const bsds::Lines lines = bsds::outlines_of(labels.areas);
  std::ranges::transform(bsds::elements_of(lines), bsds::elements_of(labels.lines), lines.data(),
                         std::logical_or());
  const bsds::Lines middles = bsds::thinned(lines);
  std::ranges::copy(bsds::elements_of(middles), labels.areas.data());
  return {.lines = std::move(labels.areas)};
}

/// Tiles of one size are easily mixed up, and only their georeferences show it.
void require_same_place(const fs::path& file, const fs::path& image, const Shape<2>& size) {
  const std::optional<Georeference> own = image.empty() ? std::nullopt : read_georeference(file);
  const std::optional<Georeference> other = own ? read_georeference(image) : std::nullopt;
  if (!own || !other || !own->control_points.empty() || !other->control_points.empty()) return;
  const std::array<double, 6>&a = own->transform, &b = other->transform;
  // Only the first corners are compared, since a hierarchy's map has a finer grid.
  const double apart = std::hypot(a[0] - b[0], a[3] - b[3]) / std::hypot(a[1], a[4]);
  if (apart <= 1.5) return;
  throw_file_error(
      file, fmt::format("by their georeferences, these labels lie {} {}; warp them onto its grid",
                        apart > std::hypot(size[0], size[1])
                            ? "outside the image"
                            : fmt::format("{:.0f} pixels beside the image", apart),
                        image.string()));
}

}  // namespace

TruthReader truth_in_file(const fs::path& file, const fs::path& image, std::optional<Index> page,
                          bool is_shared) {
  const bool is_mat = lower_case_extension(file) == ".mat";
  const auto read = [=] {
    std::vector<StoredTruth> all;
    if (is_vector_file(file)) {
      all.push_back(truth_in_vectors(file, image, is_shared));
    } else if (is_mat) {
      for (auto& [picture, lines, regions] : read_annotations(file))
        all.push_back({std::move(picture), std::move(lines), std::move(regions)});
    } else {
      all.push_back({read_labels(file, page)});
      require_same_place(file, image, all[0].picture.shape());
    }
    return all;
  };
  return {Origin::of_file(file), read, !is_mat && !is_vector_file(file)};
}

}  // namespace damascene::detail

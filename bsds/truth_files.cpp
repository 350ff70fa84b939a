// This file reads ground truth from pictures, .mat files and vector files.
#include <algorithm>

#include "bsds/truth.hpp"
#include "core/context_state.hpp"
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
  const bsds::Lines lines = bsds::outlines_of(labels.layers);
  std::ranges::transform(bsds::elements_of(lines), bsds::elements_of(labels.lines), lines.data(),
                         std::logical_or());
  StoredTruth truth{.lines = converted<double>(bsds::thinned(lines))};
  truth.lines_are_outlines = std::ranges::count(bsds::elements_of(labels.lines), 1) == 0;
  if (truth.lines_are_outlines) truth.regions = std::move(labels.areas);
  return truth;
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
      bool are_labels = false;
      Array<double, 2> values = read_labels(file, page, &are_labels);
      require_same_place(file, image, values.shape());
      StoredTruth& truth = all.emplace_back();
      (are_labels ? truth.regions : truth.picture) = std::move(values);
    }
    return all;
  };
  return {Origin::of_file(file), read, !is_mat && !is_vector_file(file)};
}

}  // namespace damascene::detail

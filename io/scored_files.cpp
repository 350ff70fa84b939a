#include "io/scored_files.hpp"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <damascene/geo.hpp>

#include "core/bands.hpp"
#include "core/context_state.hpp"
#include "input/plausibility.hpp"
#include "io/files.hpp"
#include "io/georeference.hpp"
#include "raster_file.hpp"
#include "text/origin.hpp"

namespace damascene::detail {
namespace {

namespace fs = std::filesystem;

StoredPrediction strengths_of(const fs::path& path, MapSamples map) {
  scale_to_strengths(Origin::of_file(path), std::span(map.samples.data(), map.samples.size()),
                     map.maximum);
  return {std::move(map.samples), {}, map.is_lossy};
}

/// Returns a cell array's entries, or the value itself, since users often store one entry bare.
std::span<MatValue> entries_of(MatValue& list) {
  return list.cells.empty() ? std::span(&list, 1) : std::span(list.cells);
}

[[noreturn]] void throw_missing_variable(const fs::path& path, const char* wanted,
                                         const std::map<std::string, MatValue>& variables) {
  std::vector<std::string> names;
  names.reserve(variables.size());
  for (const auto& variable : variables) names.push_back(variable.first);
  throw_file_error(
      path, fmt::format("there is no {} in the file, only {}", wanted, fmt::join(names, ", ")));
}

/// Scalars and vectors beside the matrix, such as a time or an image's size, do not count.
MatValue& only_matrix(const fs::path& path, const char* wanted,
                      std::map<std::string, MatValue>& variables) {
  const auto is_matrix = [](const auto& variable) {
    return std::ranges::min(variable.second.matrix.samples.shape()) > 1;
  };
  if (std::ranges::count_if(variables, is_matrix) != 1)
    throw_missing_variable(path, wanted, variables);
  return std::ranges::find_if(variables, is_matrix)->second;
}

StoredPrediction segmentations_of(const fs::path& path, MatValue& segs) {
  StoredPrediction prediction;
  for (MatValue& cell : entries_of(segs)) {
    if (cell.matrix.samples.size() < 2) {
      throw_file_error(path,
                       "segs must be one label map or a cell array of them; for scipy.io.savemat, "
                       "put each into its own entry of numpy.empty(N, dtype=object)");
    }
    prediction.segmentations.push_back(std::move(cell.matrix.samples));
    if (prediction.segmentations.back().shape() != prediction.segmentations.front().shape())
      throw_file_error(path, "the label maps in segs differ in size");
  }
  return prediction;
}

}  // namespace

StoredPrediction read_prediction(const fs::path& path, const SizeCheck& check,
                                 std::optional<Index> page) {
  if (lower_case_extension(path) != ".mat") return strengths_of(path, read_map(path, check, page));
  auto variables = read_mat(path, check);
  for (const char* name : {"ucm2", "map"}) {
    if (variables.contains(name)) return strengths_of(path, std::move(variables.at(name).matrix));
  }
  if (!variables.contains("segs")) {
    MapSamples& map = only_matrix(path, "ucm2, segs or map", variables).matrix;
    if (check) check(map.samples.shape());
    return strengths_of(path, std::move(map));
  }
  return segmentations_of(path, variables.at("segs"));
}

Array<float, 2> read_edges(const fs::path& path, const SizeCheck& check, std::optional<Index> page,
                           View<const std::uint8_t, 2> mask) {
  const Array<double, 2> strengths = read_prediction(path, check, page).strengths;
  if (strengths.empty()) throw_file_error(path, "the file holds label maps, not edges");
  Array<float, 2> edges = converted<float>(strengths);
  try {
    require_edge_map(nullptr, as_image<const float>(edges), mask);
  } catch (const InvalidArgument& error) {
    throw_file_error(path, error.what());
  }
  return edges;
}

StoredPrediction read_segmentations(const fs::path& path) {
  if (lower_case_extension(path) != ".mat") {
    StoredPrediction prediction;
    prediction.segmentations.push_back(read_labels(path));
    return prediction;
  }
  auto variables = read_mat(path);
  return segmentations_of(path, variables.contains("segs") ? variables.at("segs")
                                                           : only_matrix(path, "segs", variables));
}

std::vector<StoredAnnotation> read_annotations(const fs::path& path) {
  auto variables = read_mat(path);
  std::vector<StoredAnnotation> annotations;
  for (MatValue& entry : entries_of(variables.contains("groundTruth")
                                        ? variables.at("groundTruth")
                                        : only_matrix(path, "groundTruth", variables))) {
    const auto field = [&](const char* name) {
      if (!entry.fields.contains(name)) return Array<double, 2>();
      if (entry.fields.at(name).matrix.samples.empty())
        throw_file_error(path, fmt::format("an annotator's {} is no matrix of real numbers", name));
      return std::move(entry.fields.at(name).matrix.samples);
    };
    const StoredAnnotation& own = annotations.emplace_back(StoredAnnotation{
        std::move(entry.matrix.samples), field("Boundaries"), field("Segmentation")});
    if (own.matrix.size() < 2 && own.boundaries.empty() && own.regions.empty()) {
      throw_file_error(
          path, "an entry of groundTruth is no matrix, and has no Boundaries or Segmentation");
    }
  }
  return annotations;
}

void require_same_place(const fs::path& file, const fs::path& image, const Shape<2>& size) {
  // Without GDAL, only world files can be compared.
  const auto place_of = [](const fs::path& path) -> std::optional<Georeference> {
    bool is_readable = true;
    if (!has_gdal)
      Problems().record([&] { is_readable = !needs_gdal_for_place(FileSource(path)); });
    return is_readable ? read_georeference(path) : std::nullopt;
  };
  const std::optional<Georeference> own = image.empty() ? std::nullopt : place_of(file);
  const std::optional<Georeference> other = own ? place_of(image) : std::nullopt;
  if (!own || !other || !own->control_points.empty() || !other->control_points.empty()) return;
  // Another size is reported later, unless it is a hierarchy's finer grid.
  if (RasterFile(image).size() != size) return;
  const Placement labels(*own), pixels(*other);
  const double step = std::hypot(own->transform[1], own->transform[4]);
  double apart = 0;
  for (const double end : {0, 1}) {
    const double y = end * static_cast<double>(size[0]), x = end * static_cast<double>(size[1]);
    const auto [east, north] = labels.on_map(y, x);
    const auto [other_east, other_north] = pixels.on_map(y, x);
    apart = std::max(apart, std::hypot(east - other_east, north - other_north) / step);
  }
  if (apart <= 1.5) return;
  throw_file_error(
      file, fmt::format("by their georeferences, these labels lie {} {}; warp them onto its grid",
                        apart > std::hypot(size[0], size[1])
                            ? "outside the image"
                            : fmt::format("up to {:.0f} pixels beside the image", apart),
                        image.string()));
}

}  // namespace damascene::detail

// The maps that `detect` can write, and their files.
#pragma once
#include <filesystem>
#include <string>
#include <vector>

#include <damascene/detector.hpp>
#include <damascene/io.hpp>

namespace damascene::cli {

enum class MapKind { thin, soft, local, ucm, oriented, textons, eigenvectors, overlay };

/// In the order of `MapKind` and of `MapFormat`.
const std::vector<std::string>& map_names();
const std::vector<std::string>& format_names();

struct MapOutput {
  MapKind kind;
  MapFormat format;
  std::filesystem::path folder;

  std::filesystem::path path_for(const std::filesystem::path& name) const;
};

/// An empty `format` gives each map its default. @throws UsageError if it cannot hold a map.
std::vector<MapOutput> plan_outputs(const std::vector<std::string>& maps, const std::string& format,
                                    const std::filesystem::path& folder);

/// Host memory for one image's maps.
class MapBuffers {
 public:
  MapBuffers() = default;
  MapBuffers(const std::vector<MapOutput>& outputs, bool needs_hierarchy,
             View<const float, 3> image, int eigenvectors);

  Maps views();
  const Hierarchy& hierarchy() const { return hierarchy_; }
  /// Berkeley's double-size form.
  Array<float, 2> ucm2() const;
  std::size_t bytes() const;
  void write(const MapOutput& output, const std::filesystem::path& path) const;

 private:
  View<const float, 3> image_;
  Array<float, 2> thin_;
  Array<float, 2> soft_;
  Array<float, 2> local_;
  Array<float, 3> oriented_;
  Array<float, 3> eigenvectors_;
  Array<std::uint8_t, 2> textons_;
  bool needs_hierarchy_ = false;
  Hierarchy hierarchy_;
};

}  // namespace damascene::cli

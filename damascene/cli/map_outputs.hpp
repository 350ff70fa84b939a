// The maps that `detect` can write, and their files.
#pragma once
#include <filesystem>
#include <string>
#include <vector>

#include <damascene/io.hpp>

#include "detector/map_table.hpp"

namespace damascene::cli {

/// Returns the library's maps, and the overlay, which is a picture of `thin`.
std::vector<std::string> map_names();
/// Returns those among them that hold one strength for each pixel.
std::vector<std::string> scored_map_names();

struct MapOutput {
  const detail::MapRow* map;
  bool is_overlay;
  MapFormat format;
  std::filesystem::path folder;

  std::filesystem::path path_for(const std::filesystem::path& name) const;
};

/// An empty `format` gives each map its default. @throws UsageError if it cannot hold a map.
std::vector<MapOutput> plan_outputs(const std::vector<std::string>& maps, const std::string& format,
                                    const std::filesystem::path& folder);

/// Holds one image's maps in host memory, and writes them.
class MapBuffers {
 public:
  MapBuffers() = default;
  MapBuffers(const std::vector<MapOutput>& outputs, bool needs_hierarchy,
             View<const float, 3> image, const Model& model);

  const Maps& views() const { return storage_.maps(); }
  const Hierarchy& hierarchy() const { return *views().hierarchy; }
  std::size_t bytes() const { return storage_.bytes(); }
  /// Returns a copy of the map, and the UCM in Berkeley's double size, which region scores need.
  Array<float, 2> scored_map(const MapOutput& output) const;
  void write(const MapOutput& output, const std::filesystem::path& path) const;

 private:
  Array<float, 2> ucm(bool double_size) const;

  View<const float, 3> image_;
  detail::MapStorage storage_;
};

}  // namespace damascene::cli

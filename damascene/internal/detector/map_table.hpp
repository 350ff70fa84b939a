// The maps are listed in one table, which the detector's checks, the program and Python all use.
#pragma once
#include <span>
#include <string_view>
#include <variant>

#include <damascene/detector.hpp>

namespace damascene::detail {

inline constexpr const char* detector_stage = "detector";

/// The caller's input is either an image or another detector's edge map.
enum class Input { image, edges };

struct MapRow {
  using Plane = View<float, 2> Maps::*;
  using Stack = View<float, 3> Maps::*;
  using Labels = View<std::uint8_t, 2> Maps::*;
  using Regions = Hierarchy* Maps::*;

  const char* name;
  std::variant<Plane, Stack, Labels, Regions> member;
  /// Only a stack has this function, which counts its planes.
  Index (*planes)(const DetectorOptions&) = nullptr;

  template <class Member>
  bool is() const {
    return std::holds_alternative<Member>(member);
  }
};

std::span<const MapRow> map_table();
/// @throws InvalidArgument that lists the maps' names, if none has this one.
const MapRow& map_named(std::string_view name);

/// The caller asks for a map by giving memory for it.
template <class T, std::size_t Rank>
bool wanted(const View<T, Rank>& map) {
  return map.data() != nullptr;
}

inline bool wants_regions(const Maps& maps) {
  return maps.hierarchy != nullptr || wanted(maps.ucm);
}

/// @throws InvalidArgument unless each wanted map has the shape that goes with the image's `size`.
void check_maps(const Shape<2>& size, const Maps& maps, const DetectorOptions& options);

/// Returns whether every wanted map lies in `memory`.
bool all_in(Memory memory, const Maps& maps);
bool wants_any(const Maps& maps);

/// A `MapStorage` owns host memory for some of one image's maps.
class MapStorage {
 public:
  /// Makes room for a map, unless there is room for it already. The regions get a hierarchy.
  void add(const MapRow& row, const Shape<2>& size, const DetectorOptions& options);

  /// Returns the views to give to a detector. They stay valid when this object moves.
  const Maps& maps() const { return maps_; }
  std::size_t bytes() const { return bytes_; }

 private:
  Maps maps_;
  std::vector<std::shared_ptr<void>> owners_;
  std::size_t bytes_ = 0;
};

}  // namespace damascene::detail

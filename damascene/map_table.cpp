#include "detector/map_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/checks.hpp"
#include "core/portable.hpp"
#include "detector/models.hpp"

namespace damascene::detail {
namespace {

constexpr MapRow map_rows[] = {
    {"thin", &Maps::thin},
    {"unthinned", &Maps::unthinned},
    {"soft", &Maps::soft},
    {"local", &Maps::local},
    {"oriented", &Maps::oriented,
     [](const DetectorOptions& /*options*/) -> Index { return orientations; }},
    {"eigenvectors", &Maps::eigenvectors,
     [](const DetectorOptions& options) -> Index { return settings_of(options).eigenvectors - 1; }},
    {"textons", &Maps::textons},
    {"ucm", &Maps::hierarchy}};

template <std::size_t Rank>
Shape<Rank> map_shape(const MapRow& row, const Shape<2>& size, const DetectorOptions& options) {
  if constexpr (Rank == 2) {
    return size;
  } else {
    return {row.planes(options), size[0], size[1]};
  }
}

/// Calls `visit` with the row's view among `maps`, which for the regions is their UCM.
template <class AnyMaps, class Visit>
void with_view(const MapRow& row, AnyMaps& maps, const Visit& visit) {
  std::visit(
      [&]<class Member>(Member member) {
        if constexpr (std::is_same_v<Member, MapRow::Regions>) {
          visit(maps.ucm);
        } else {
          visit(maps.*member);
        }
      },
      row.member);
}

}  // namespace

std::span<const MapRow> map_table() {
  return map_rows;
}

const MapRow& map_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const MapRow& row : map_rows) {
    if (name == names.emplace_back(row.name)) return row;
  }
  throw InvalidArgument(
      fmt::format("a map must be one of {}, but is '{}'", fmt::join(names, ", "), name));
}

void check_maps(const Shape<2>& size, const Maps& maps, const DetectorOptions& options) {
  for (const MapRow& row : map_rows) {
    with_view(row, maps, [&]<class T, std::size_t Rank>(const View<T, Rank>& map) {
      if (wanted(map))
        require_shape(detector_stage, row.name, map.shape(), map_shape<Rank>(row, size, options));
    });
  }
  require(options.spectral_window == 0 || !wanted(maps.eigenvectors), detector_stage,
          "with a spectral window the image has no eigenvectors of its own");
}

bool all_in(Memory memory, const Maps& maps) {
  bool all = true;
  for (const MapRow& row : map_rows)
    with_view(row, maps, [&](const auto& map) { all &= !wanted(map) || map.memory() == memory; });
  return all;
}

bool wants_any(const Maps& maps) {
  bool any = maps.hierarchy != nullptr;
  for (const MapRow& row : map_rows)
    with_view(row, maps, [&](const auto& map) { any |= wanted(map); });
  return any;
}

void MapStorage::add(const MapRow& row, const Shape<2>& size, const DetectorOptions& options) {
  if (row.is<MapRow::Regions>()) {
    if (maps_.hierarchy != nullptr) return;
    auto hierarchy = std::make_shared<Hierarchy>();
    maps_.hierarchy = hierarchy.get();
    owners_.push_back(std::move(hierarchy));
    return;
  }
  with_view(row, maps_, [&]<class T, std::size_t Rank>(View<T, Rank>& map) {
    if (wanted(map)) return;
    auto array = std::make_shared<Array<T, Rank>>(map_shape<Rank>(row, size, options));
    map = *array;
    bytes_ += sizeof(T) * map.size();
    owners_.push_back(std::move(array));
  });
}

}  // namespace damascene::detail

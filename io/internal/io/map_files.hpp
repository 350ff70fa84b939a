// The command line needs these writers besides `write_map`.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include <damascene/io.hpp>

namespace damascene::detail {

/// Returns the formats' names, in the order of `MapFormat`.
const std::vector<std::string>& format_names();
/// @throws InvalidArgument that lists the valid names, if `name` is none of them.
MapFormat format_named(std::string_view name);
const char* extension_of(MapFormat format);

/// Writes the labels as they are, without the scaling that strengths get in integer formats.
void write_labels(const std::filesystem::path& path, View<const std::uint8_t, 2> labels,
                  MapFormat format);

/// Writes a label map as `png16`, or as int32 in `tiff` or `npy`.
void write_regions(const std::filesystem::path& path, View<const std::int32_t, 2> labels,
                   MapFormat format);

/// Writes [plane][y][x] as `npy`, as the pages of a `tiff`, or as rows x columns x planes in `mat`.
void write_stack(const std::filesystem::path& path, View<const float, 3> stack, MapFormat format);

/// Writes an RGB or RGBA picture in [0, 1] as `png`, `png16` or an 8-bit `tiff`.
void write_picture(const std::filesystem::path& path, View<const float, 3> picture,
                   MapFormat format);
/// Returns a data URL for a web page. It holds a lossy JPEG, or a PNG if a side is too long.
std::string data_url_of(View<const float, 3> picture);

/// Without `is_stack`, the only plane is written as a matrix.
void write_npy(const std::filesystem::path& path, View<const float, 3> planes, bool is_stack);
void write_npy(const std::filesystem::path& path, View<const std::int32_t, 2> labels);
void write_mat(const std::filesystem::path& path, View<const float, 3> planes);
/// Writes the variable `ucm2`, of class `double` as in Berkeley's files.
void write_ucm2(const std::filesystem::path& path, View<const float, 2> ucm2);

/// Writes the 2009 program's `.pb`: int32 width and height, then float32 rows.
void write_pb(const std::filesystem::path& path, View<const float, 2> map);
/// Writes the 2009 program's `.ary`: gPb's eight planes in that program's order, column by column.
void write_ary(const std::filesystem::path& path, View<const float, 3> oriented);

}  // namespace damascene::detail

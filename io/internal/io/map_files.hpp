// The writers that the command line needs beside `write_map`.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include <damascene/io.hpp>

namespace damascene::detail {

/// Returns the formats' names, in the order of `MapFormat`.
const std::vector<std::string>& format_names();
/// @throws InvalidArgument that lists the names.
MapFormat format_named(std::string_view name);
const char* extension_of(MapFormat format);

/// Integer formats hold the labels themselves.
void write_labels(const std::filesystem::path& path, View<const std::uint8_t, 2> labels,
                  MapFormat format);

/// As `png16`, or as int32 in `tiff` or `npy`.
void write_regions(const std::filesystem::path& path, View<const std::int32_t, 2> labels,
                   MapFormat format);

/// [plane][y][x] as `npy`, as the pages of a `tiff`, or as rows x columns x planes in `mat`.
void write_stack(const std::filesystem::path& path, View<const float, 3> stack, MapFormat format);

/// An RGB or RGBA picture in [0, 1] as `png`, `png16` or an 8-bit `tiff`.
void write_picture(const std::filesystem::path& path, View<const float, 3> picture,
                   MapFormat format);
/// For a web page. It is lossy.
std::string data_url_of(View<const float, 3> picture);

/// Without `is_stack`, the only plane is written as a matrix.
void write_npy(const std::filesystem::path& path, View<const float, 3> planes, bool is_stack);
void write_npy(const std::filesystem::path& path, View<const std::int32_t, 2> labels);
void write_mat(const std::filesystem::path& path, View<const float, 3> planes);
/// The variable `ucm2`, of class `double` as in Berkeley's files.
void write_ucm2(const std::filesystem::path& path, View<const float, 2> ucm2);

/// The 2009 program's `.pb`: int32 width and height, then float32 rows.
void write_pb(const std::filesystem::path& path, View<const float, 2> map);
/// Its `.ary`: gPb's eight planes, in its order and column by column.
void write_ary(const std::filesystem::path& path, View<const float, 3> oriented);

}  // namespace damascene::detail

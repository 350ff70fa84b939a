#include <memory>
#include <mutex>
#include <vector>

#include <fmt/format.h>
#include <matio.h>

#include "core/context_state.hpp"
#include "io/file_source.hpp"
#include "io/files.hpp"
#include "io/page_writer.hpp"
#include "io/read_map.hpp"

namespace damascene::detail {
namespace {

using MatFile = std::unique_ptr<mat_t, decltype(&Mat_Close)>;
using MatVariable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

/// matio fills a truncated or damaged variable with zeros, and reports that only in its log.
thread_local std::string first_matio_error;

void listen_to_matio() {
  static std::once_flag once;
  std::call_once(once, [] {
    // The message is const only in later versions of matio.
    Mat_LogInitFunc("damascene", [](int /*level*/, auto* message) {
      if (first_matio_error.empty()) first_matio_error = message;
    });
  });
  first_matio_error.clear();
}

template <class T>
MapSamples to_rows(const matvar_t& variable, double maximum = 1) {
  const auto rows = static_cast<Index>(variable.dims[0]);
  const auto columns = static_cast<Index>(variable.dims[1]);
  MapSamples matrix{Array<double, 2>({rows, columns}), maximum};
  const View<const T, 2> stored(static_cast<const T*>(variable.data), {rows, columns}, {1, rows});
  for (Index y = 0; y < rows; ++y) {
    for (Index x = 0; x < columns; ++x) matrix.samples(y, x) = static_cast<double>(stored(y, x));
  }
  return matrix;
}

MapSamples to_matrix(const matvar_t& variable) {
  if (variable.rank != 2 || variable.isComplex != 0) return {};
  switch (variable.class_type) {
    case MAT_C_DOUBLE:
      return to_rows<double>(variable);
    case MAT_C_SINGLE:
      return to_rows<float>(variable);
    case MAT_C_UINT8:
      return to_rows<std::uint8_t>(variable, variable.isLogical != 0 ? 1 : 255);
    case MAT_C_UINT16:
      return to_rows<std::uint16_t>(variable, 65535);
    case MAT_C_UINT32:
      return to_rows<std::uint32_t>(variable);
    case MAT_C_UINT64:
      return to_rows<std::uint64_t>(variable);
    case MAT_C_INT8:
      return to_rows<std::int8_t>(variable);
    case MAT_C_INT16:
      return to_rows<std::int16_t>(variable);
    case MAT_C_INT32:
      return to_rows<std::int32_t>(variable);
    case MAT_C_INT64:
      return to_rows<std::int64_t>(variable);
    default:
      return {};
  }
}

MatValue to_value(matvar_t* variable) {
  MatValue value;
  if (variable == nullptr || variable->data == nullptr) return value;
  std::size_t count = 1;
  for (int axis = 0; axis < variable->rank; ++axis) count *= variable->dims[axis];
  for (std::size_t i = 0; variable->class_type == MAT_C_CELL && i < count; ++i) {
    value.cells.push_back(to_value(Mat_VarGetCell(variable, static_cast<int>(i))));
  }
  for (std::size_t i = 0; variable->class_type == MAT_C_STRUCT && i < count; ++i) {
    MatValue& element = count == 1 ? value : value.cells.emplace_back();
    for (unsigned field = 0; field < Mat_VarGetNumberOfFields(variable); ++field) {
      element.fields[Mat_VarGetStructFieldnames(variable)[field]] =
          to_value(Mat_VarGetStructFieldByIndex(variable, field, i));
    }
  }
  value.matrix = to_matrix(*variable);
  return value;
}

template <class T>
void append_columns(View<const float, 2> plane, std::vector<T>& columns) {
  for (Index x = 0; x < plane.shape(1); ++x) {
    for (Index y = 0; y < plane.shape(0); ++y) columns.push_back(plane(y, x));
  }
}

template <class T>
void write_variable(const PendingFile& pending, const char* name, const Shape<2>& size,
                    std::vector<T>& columns) {
  constexpr bool is_double = std::is_same_v<T, double>;
  std::size_t sizes[] = {static_cast<std::size_t>(size[0]), static_cast<std::size_t>(size[1]),
                         columns.size() / (size[0] * size[1])};
  const MatVariable variable(
      Mat_VarCreate(name, is_double ? MAT_C_DOUBLE : MAT_C_SINGLE,
                    is_double ? MAT_T_DOUBLE : MAT_T_SINGLE, sizes[2] > 1 ? 3 : 2, sizes,
                    columns.data(), MAT_F_DONT_COPY_DATA),
      Mat_VarFree);
  errno = 0;
  // The default header holds the date, and runs must give the same bytes.
  MatFile file(Mat_CreateVer(pending.temporary().c_str(),
                             "MATLAB 5.0 MAT-file, written by Damascene", MAT_FT_MAT5),
               Mat_Close);
  if (!file || Mat_VarWrite(file.get(), variable.get(), MAT_COMPRESSION_NONE) != 0) pending.fail();
  file.reset();
  // matio does not notice a full disk.
  constexpr std::size_t header_bytes = 128 + 8 + 16 + 8 + 8 + 8;
  const std::size_t size_bytes = variable->rank > 2 ? 16 : 8;
  if (file_size(pending.temporary()) < header_bytes + size_bytes + sizeof(T) * columns.size())
    pending.fail();
}

/// matio takes a variable whole, so the pages wait in memory.
class MatWriter final : public PageWriter {
 public:
  MatWriter(const MapFile& file, const Pages& pages) : PageWriter(file, pages) {
    columns_.reserve(pages.count * pages.size[0] * pages.size[1]);
  }

 private:
  void write(std::string_view samples, MaskView /*mask*/) override {
    append_columns({reinterpret_cast<const float*>(samples.data()), pages_.size}, columns_);
  }
  void close() override { write_variable(file_, "map", pages_.size, columns_); }

  std::vector<float> columns_;
};

}  // namespace

void require_room_in_mat(const std::filesystem::path& path, double bytes) {
  // MATLAB and SciPy both read this much, and no more.
  constexpr double largest_variable = INT32_MAX - 128;
  if (bytes <= largest_variable) return;
  throw_file_error(path, fmt::format("a .mat file holds less than 2 GiB, and this one would need "
                                     "{:.3f}; write it as npy or tiff",
                                     bytes / 0x1p30));
}

std::unique_ptr<PageWriter> mat_writer(const MapFile& file, const Pages& pages) {
  require_room_in_mat(file.path, static_cast<double>(pages.bytes()));
  return std::make_unique<MatWriter>(file, pages);
}

void write_ucm2(const std::filesystem::path& path, View<const float, 2> ucm2) {
  require_room_in_mat(path, sizeof(double) * static_cast<double>(ucm2.size()));
  PendingFile file(path, PendingFile::Filled::by_name);
  std::vector<double> columns;
  columns.reserve(ucm2.size());
  append_columns(ucm2, columns);
  write_variable(file, "ucm2", ucm2.shape(), columns);
  publish(std::move(file));
}

std::map<std::string, MatValue> read_mat(const std::filesystem::path& path,
                                         const SizeCheck& check) {
  const FileSource source(
      path);  // This throws with the system's reason if the file cannot be read.
  listen_to_matio();
  const MatFile file(Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close);
  for (const char* name : {"ucm2", "map"}) {
    const MatVariable info(file && check ? Mat_VarReadInfo(file.get(), name) : nullptr,
                           Mat_VarFree);
    if (info && info->rank == 2)
      check({static_cast<Index>(info->dims[0]), static_cast<Index>(info->dims[1])});
    if (file && check) Mat_Rewind(file.get());
  }
  std::map<std::string, MatValue> variables;
  while (const MatVariable variable{file ? Mat_VarReadNext(file.get()) : nullptr, Mat_VarFree}) {
    if (!first_matio_error.empty()) break;
    if (variable->name != nullptr) variables[variable->name] = to_value(variable.get());
  }
  if (variables.empty() || !first_matio_error.empty()) {
    throw_file_error(path, "the file is cut off or damaged, or is no .mat file" +
                               (first_matio_error.empty() ? "" : " (" + first_matio_error + ")"));
  }
  return variables;
}

}  // namespace damascene::detail

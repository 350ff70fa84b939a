#include "io/page_writer.hpp"

#include "core/checks.hpp"
#include "core/context_state.hpp"

namespace damascene::detail {

template <class T>
void PageWriter::add_samples(View<const T, 2> page, MaskView mask) {
  require(page.shape() == pages_.size && std::is_integral_v<T> == pages_.are_labels, "io",
          "the pages of a stack must be alike");
  Array<T, 2> rows;
  if (!page.is_contiguous()) page = rows = converted<T>(page);
  write({reinterpret_cast<const char*>(page.data()), page.size() * sizeof(T)}, mask);
}

void PageWriter::add(View<const float, 2> strengths, MaskView mask) {
  add_samples(strengths, mask);
}

void PageWriter::add(View<const std::int32_t, 2> labels, MaskView /*mask*/) {
  add_samples(labels, {});
}

void PageWriter::finish() {
  close();
  file_.close();
  write_sidecars();
  publish(std::move(file_));
}

std::unique_ptr<PageWriter> page_writer(const MapFile& file, const Pages& pages) {
  if (file.format == MapFormat::mat) return mat_writer(file, pages);
  return file.format == MapFormat::npy ? npy_writer(file, pages) : tiff_writer(file, pages);
}

}  // namespace damascene::detail

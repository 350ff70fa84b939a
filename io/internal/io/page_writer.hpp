// The formats that hold stacks are written page by page, since a stack may be larger than memory.
#pragma once
#include <memory>

#include "filesystem/pending_file.hpp"
#include "input/stored_image.hpp"
#include "io/map_files.hpp"

namespace damascene::detail {

/// `Pages` describes what a file will hold.
struct Pages {
  Index count;
  Shape<2> size;
  bool are_labels;           ///< Labels are int32, and strengths float32.
  bool is_stack;             ///< If this is not set, the only page is written as a matrix.
  int picture_channels = 0;  ///< If this is not 0, a TIFF has so many bytes for each pixel instead.

  Index bytes() const { return 4 * count * size[0] * size[1]; }
};

class PageWriter {
 public:
  PageWriter(const PageWriter&) = delete;
  PageWriter& operator=(const PageWriter&) = delete;
  virtual ~PageWriter() = default;

  /// The pages come in order. Only a TIFF of strengths keeps the mask, which may be empty.
  void add(View<const float, 2> strengths, MaskView mask);
  void add(View<const std::int32_t, 2> labels, MaskView mask);
  void add_picture(std::string_view bytes, MaskView mask) { write(bytes, mask); }
  /// Publishes the file, once all pages have come.
  void finish();
  const std::filesystem::path& temporary() const { return file_.temporary(); }

 protected:
  PageWriter(const MapFile& file, const Pages& pages)
      : file_(file.path, file.format == MapFormat::npy ? PendingFile::Filled::by_appending
                                                       : PendingFile::Filled::by_name),
        pages_(pages) {}

  virtual void write(std::string_view samples, MaskView mask) = 0;
  virtual void close() {}
  virtual void write_sidecars() {}

  PendingFile file_;
  Pages pages_;

 private:
  template <class T>
  void add_samples(View<const T, 2> page, MaskView mask);
};

/// The file's format must hold stacks. Its own mask is not looked at.
std::unique_ptr<PageWriter> page_writer(const MapFile& file, const Pages& pages);

std::unique_ptr<PageWriter> mat_writer(const MapFile& file, const Pages& pages);
std::unique_ptr<PageWriter> npy_writer(const MapFile& file, const Pages& pages);
std::unique_ptr<PageWriter> tiff_writer(const MapFile& file, const Pages& pages);

}  // namespace damascene::detail

// The table of formats pairs each of these header readers with one of these decoders.
#pragma once
#include "raster_file.hpp"

namespace damascene::detail {

Header pnm_header(const FileSource& source, Index page);
Header png_header(const FileSource& source, Index page);
Header jpeg_header(const FileSource& source, Index page);
Header bmp_header(const FileSource& source, Index page);
Header webp_header(const FileSource& source, Index page);
Header tiff_header(const FileSource& source, Index page);

/// Returns what OpenCV makes of the bytes: gray or BGR, and then any alpha.
cv::Mat opencv_decode(const FileSource& source, std::string_view bytes,
                      std::vector<std::string>& warnings);
/// Describes the chosen bands of such a matrix.
Decoded from_opencv(const FileSource& source, const cv::Mat& stored, const BandChoice& choice,
                    bool fourth_is_alpha = true);

Decoded decode_with_opencv(const FileSource& source, const Header& header,
                           const BandChoice& choice);
Decoded decode_pnm(const FileSource& source, const Header& header, const BandChoice& choice);
Decoded decode_jpeg(const FileSource& source, const Header& header, const BandChoice& choice);
Decoded decode_bmp(const FileSource& source, const Header& header, const BandChoice& choice);
Decoded decode_webp(const FileSource& source, const Header& header, const BandChoice& choice);
/// Reads the kinds of TIFF that OpenCV reads rightly, and refuses the others by name.
Decoded decode_tiff_without_gdal(const FileSource& source, const Header& header,
                                 const BandChoice& choice);

namespace gdal {
Header read_header(const FileSource& source, Index page);
Decoded decode(const FileSource& source, const Header& header, const BandChoice& choice);
}  // namespace gdal

}  // namespace damascene::detail

// libtiff decompresses strips and tiles. This file puts their samples in place.
#include <cmath>
#include <cstring>

#include <fmt/format.h>

#include "core/portable.hpp"
#include "decoders/tiff_pages.hpp"
#include "io/files.hpp"

namespace damascene::detail {
namespace {

template <class Stored>
Stored whole_sample(const std::uint8_t* row, Index index) {
  Stored value;
  std::memcpy(&value, row + index * sizeof value, sizeof value);
  return value;
}

/// Samples of other widths are packed with the highest bit first, but libtiff turns those of 24
/// bits.
std::uint32_t packed_sample(const std::uint8_t* row, Index index, int bits) {
  if (bits == 24) return row[3 * index] | row[3 * index + 1] << 8 | row[3 * index + 2] << 16;
  const Index first = index * bits, end = divide_up<Index>(first + bits, 8);
  std::uint64_t word = 0;
  for (Index byte = first / 8; byte < end; ++byte) word = word << 8 | row[byte];
  return static_cast<std::uint32_t>(word >> (8 * end - first - bits) & ((1ULL << bits) - 1));
}

/// `Blocks` reads a plane's strips or tiles, one at a time.
class Blocks {
 public:
  /// A block has `per_pixel` samples of each pixel, of which `channels` are wanted.
  Blocks(TiffFile& tiff, const TiffPlane& plane, Index per_pixel, Index channels)
      : tiff_(tiff),
        planes_after_(plane.planes_after),
        per_pixel_(per_pixel),
        channels_(channels),
        is_tiled_(TIFFIsTiled(tiff.get()) != 0) {
    const auto [height, width] = tiff.size();
    size = is_tiled_ ? Shape<2>{tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH),
                                tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH)}
                     : Shape<2>{min<Index>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), height),
                                width};
    row_bytes = is_tiled_ ? TIFFTileRowSize(tiff.get()) : TIFFScanlineSize(tiff.get());
    constexpr double usual_tile = 4096 * 4096;
    tiff.check(row_bytes > 0 && size[0] > 0 &&
               static_cast<double>(size[0]) * static_cast<double>(size[1]) <=
                   max(usual_tile, 4.0 * static_cast<double>(height * width)));
  }

  /// Returns null for a block that a sparse file leaves out.
  const std::uint8_t* read(Index y, Index x, int sample, Index rows) {
    TIFF* handle = tiff_.get();
    const auto row = static_cast<std::uint32_t>(y), column = static_cast<std::uint32_t>(x);
    const auto plane = static_cast<std::uint16_t>(sample);
    const std::uint32_t block = is_tiled_ ? TIFFComputeTile(handle, column, row, 0, plane)
                                          : TIFFComputeStrip(handle, row, plane);
    int is_unknown = 0;
    if (TIFFGetStrileByteCountWithErr(handle, block, &is_unknown) == 0 && is_unknown == 0 &&
        TIFFGetStrileOffset(handle, block) == 0)
      return nullptr;
    if (bytes_.empty()) allocate();
    const Index wanted = (is_tiled_ ? size[0] : rows) * row_bytes;
    if (planes_after_ > 0) {
      std::string raw = tiff_.source().read(static_cast<Index>(TIFFGetStrileOffset(handle, block)) +
                                                planes_after_ * tiff_.size()[0] * row_bytes,
                                            wanted);
      tiff_.check(TIFFReadFromUserBuffer(handle, block, raw.data(), std::ssize(raw), bytes_.data(),
                                         wanted) != 0);
    } else {
      const auto decode = is_tiled_ ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
      tiff_.check(decode(handle, block, bytes_.data(), wanted) == wanted);
    }
    return bytes_.data();
  }

  Shape<2> size{};
  Index row_bytes = 0;

 private:
  /// The pixel limit has judged only the wanted bands, but a block is decoded with all of its own.
  void allocate() {
    constexpr Index max_samples = Index{1} << 30;
    if (per_pixel_ > max<Index>(channels_, 4) && size[0] * size[1] > max_samples / per_pixel_) {
      tiff_.source().fail(
          fmt::format("a strip or tile of {}x{} with {} bands is past the limit of {} samples; "
                      "save the TIFF with smaller tiles",
                      size[1], size[0], per_pixel_, max_samples));
    }
    bytes_ = Array<std::uint8_t, 2>({size[0], row_bytes});
  }

  TiffFile& tiff_;
  Index planes_after_, per_pixel_, channels_;
  bool is_tiled_;
  Array<std::uint8_t, 2> bytes_;
};

struct Request {
  TiffFile& tiff;
  const TiffPlane& plane;
  const std::vector<int>& samples;
  double empty_value;
  Index first, channels;
  Decoded& decoded;
};

/// `sample_in(row, index)` unpacks one sample.
template <class T, class SampleIn>
void place_samples(const Request& request, const SampleIn& sample_in) {
  TiffFile& tiff = request.tiff;
  const auto [height, width] = tiff.size();
  if (request.decoded.owners.empty()) request.decoded.allocate<T>(tiff.size(), request.channels);
  const auto* room = std::get_if<View<const T, 3>>(&request.decoded.samples);
  if (room == nullptr || room->shape() != Shape<3>{height, width, request.channels})
    tiff.source().fail("the TIFF's channels differ in size or type");
  const View<T, 3> all(const_cast<T*>(room->data()), room->shape());

  const bool is_planar = tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const Index per_pixel = is_planar ? 1 : tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const bool fits = std::is_floating_point_v<T> ||
                    (request.empty_value >= static_cast<double>(std::numeric_limits<T>::lowest()) &&
                     request.empty_value < static_cast<double>(std::numeric_limits<T>::max()) + 1);
  const T empty = fits ? static_cast<T>(request.empty_value) : T();
  Blocks blocks(tiff, request.plane, per_pixel, request.channels);
  for (Index top = 0; top < height; top += blocks.size[0]) {
    for (Index left = 0; left < width; left += blocks.size[1]) {
      const Index rows = min(blocks.size[0], height - top);
      const Index columns = min(blocks.size[1], width - left), stride = all.stride(1);
      const std::uint8_t* block = nullptr;
      for (Index channel = 0; channel < std::ssize(request.samples); ++channel) {
        const int sample = request.samples[channel];
        if (is_planar || channel == 0) block = blocks.read(top, left, is_planar ? sample : 0, rows);
        const Index offset = is_planar ? 0 : sample;
        for (Index y = 0; y < rows; ++y) {
          T* out = &all(top + y, left, request.first + channel);
          for (Index x = 0; x < columns; ++x) {
            out[x * stride] = block == nullptr
                                  ? empty
                                  : static_cast<T>(sample_in(block + y * blocks.row_bytes,
                                                             x * per_pixel + offset));
          }
        }
      }
    }
  }
}

template <class T, class Stored = T>
void place_whole(const Request& request) {
  place_samples<T>(request, [](const std::uint8_t* row, Index index) {
    return whole_sample<Stored>(row, index);
  });
}

template <class T>
void place_unsigned(const Request& request, int bits) {
  if (bits == 8 * sizeof(T)) return place_whole<T>(request);
  place_samples<T>(request, [bits](const std::uint8_t* row, Index index) {
    return packed_sample(row, index, bits);
  });
  request.decoded.maximum = std::ldexp(1, bits) - 1;
}

}  // namespace

void decode_tiff_samples(TiffFile& tiff, const TiffPlane& plane, const std::vector<int>& samples,
                         double empty_value, Index first, Index channels, Decoded& decoded) {
  const Request request{tiff, plane, samples, empty_value, first, channels, decoded};
  const int bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  if (std::ranges::max(samples) >= tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL))
    tiff.source().fail("the TIFF's channels differ in size or type");
  tiff.begin_decoding();
  if (format == SAMPLEFORMAT_IEEEFP) {
    if (bits == 64) return place_whole<double>(request);
    if (bits == 32) return place_whole<float>(request);
    if (bits == 16) {
      return place_samples<float>(request, [](const std::uint8_t* row, Index index) {
        return from_half(whole_sample<std::uint16_t>(row, index));
      });
    }
  } else if (format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP) {
    tiff.source().fail("the samples are complex numbers");
  } else if (bits == 64) {
    return place_whole<std::int64_t>(request);
  } else if (format == SAMPLEFORMAT_INT) {
    if (bits == 32) return place_whole<std::int32_t>(request);
    if (bits == 16) return place_whole<std::int16_t>(request);
    if (bits == 8) return place_whole<std::int16_t, std::int8_t>(request);
  } else if (bits >= 1 && bits <= 32) {
    return bits <= 8    ? place_unsigned<std::uint8_t>(request, bits)
           : bits <= 16 ? place_unsigned<std::uint16_t>(request, bits)
                        : place_unsigned<std::uint32_t>(request, bits);
  }
  tiff.source().fail(fmt::format("the samples are {} of {} bits; save the image with 8, 16 or 32",
                                 format == SAMPLEFORMAT_IEEEFP ? "floats" : "integers", bits));
}

}  // namespace damascene::detail

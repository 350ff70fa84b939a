// This header converts between `cv::Mat` and views. Nothing else needs it, and only its
// users need OpenCV.
#pragma once
#include <string>
#include <type_traits>
#include <vector>

#include <opencv2/core.hpp>

#include <damascene/array.hpp>
#include <damascene/error.hpp>
#include <damascene/view.hpp>

namespace damascene {

namespace detail {

template <class T>
View<T, 3> stored_view(const cv::Mat& matrix, bool has_right_channels,
                       const char* wanted_channels) {
  constexpr int depth = cv::traits::Depth<std::remove_const_t<T>>::value;
  if (matrix.dims != 2 || matrix.depth() != depth || !has_right_channels) {
    throw InvalidArgument("opencv: the matrix is " +
                          (matrix.empty() ? "empty" : cv::typeToString(matrix.type())) +
                          ", but rows and columns of " + cv::depthToString(depth) + " with " +
                          wanted_channels + " are needed");
  }
  return {reinterpret_cast<T*>(matrix.data),
          {matrix.rows, matrix.cols, matrix.channels()},
          {static_cast<Index>(matrix.step1()), matrix.channels(), 1}};
}

/// Without its alpha, a picture would show the colours that lie hidden under transparency.
template <class T>
void require_even_alpha(const View<T, 3>& bgra) {
  for (Index y = 0; y < bgra.shape(0); ++y) {
    for (Index x = 0; x < bgra.shape(1); ++x) {
      if (bgra(y, x, 3) != bgra(0, 0, 3)) {
        throw InvalidArgument(
            "opencv: the matrix is partly transparent, which a view of its colours would lose; "
            "give the detector to_rgba<T>(matrix)");
      }
    }
  }
}

}  // namespace detail

/// Returns a [y][x] view of a one-channel matrix, without a copy.
/// @throws InvalidArgument unless its elements are `T`.
template <class T>
View<T, 2> map_view(const cv::Mat& matrix) {
  const View<T, 3> stored = detail::stored_view<T>(matrix, matrix.channels() == 1, "one channel");
  return {stored.data(), {stored.shape(0), stored.shape(1)}, {stored.stride(0), 1}};
}

/// Returns a gray or RGB view [y][x][channel] of a gray, BGR or BGRA matrix, without a copy.
/// @throws InvalidArgument unless its elements are `T`, or if its alpha varies.
template <class T>
View<T, 3> image_view(const cv::Mat& matrix) {
  const int channels = matrix.channels();
  const View<T, 3> stored =
      detail::stored_view<T>(matrix, channels != 2 && channels <= 4, "1, 3 or 4 channels");
  if (channels == 1) return stored;
  if (channels == 4) detail::require_even_alpha(stored);
  return {
      stored.data() + 2, {stored.shape(0), stored.shape(1), 3}, {stored.stride(0), channels, -1}};
}

/// Copies a BGRA matrix to an RGBA image.
/// @throws InvalidArgument unless its elements are `T`.
template <class T>
Array<T, 3> to_rgba(const cv::Mat& matrix) {
  const View<T, 3> stored = detail::stored_view<T>(matrix, matrix.channels() == 4, "4 channels");
  Array<T, 3> image(stored.shape());
  cv::Mat rgba(matrix.size(), matrix.type(), image.data());
  cv::mixChannels(std::vector{matrix}, std::vector{rgba}, {0, 2, 1, 1, 2, 0, 3, 3});
  return image;
}

/// Copies a gray or RGB image in host memory to a new gray or BGR matrix.
template <class T>
cv::Mat to_mat(const View<T, 3>& image) {
  using Element = std::remove_const_t<T>;
  const auto [height, width, channels] = image.shape();
  if (image.memory() != Memory::host || image.empty() || (channels != 1 && channels != 3))
    throw InvalidArgument("opencv: the view must hold pixels of 1 or 3 channels in host memory");
  cv::Mat matrix(static_cast<int>(height), static_cast<int>(width),
                 CV_MAKETYPE(cv::traits::Depth<Element>::value, static_cast<int>(channels)));
  const View<Element, 3> pixels = image_view<Element>(matrix);
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      for (Index channel = 0; channel < channels; ++channel)
        pixels(y, x, channel) = image(y, x, channel);
    }
  }
  return matrix;
}

/// Copies a map in host memory to a new one-channel matrix.
template <class T>
cv::Mat to_mat(const View<T, 2>& map) {
  return to_mat(View<T, 3>(map.data(), {map.shape(0), map.shape(1), 1},
                           {map.stride(0), map.stride(1), 1}, map.memory()));
}

}  // namespace damascene

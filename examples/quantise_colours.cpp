// This example uses k-means alone, to reduce a photograph to 16 colours.
// usage: quantise_colours PHOTO RESULT.png
#include <algorithm>
#include <iostream>

#include <opencv2/imgcodecs.hpp>

#include <damascene/kmeans.hpp>
#include <damascene/opencv.hpp>

int main(int argc, char** argv) {
  using namespace damascene;
  if (argc != 3) return 2;
  const cv::Mat photo = cv::imread(argv[1]);
  cv::Mat colours;
  photo.reshape(1, photo.rows * photo.cols).convertTo(colours, CV_32F);

  Context context;  // The context uses CUDA if that is usable, and otherwise the CPU.
  const cv::Mat palette(16, 3, CV_32F);
  std::vector<std::int32_t> labels(colours.rows);
  kmeans(context, map_view<const float>(colours), map_view<float>(palette),
         {labels.data(), {colours.rows}});

  cv::Mat result(photo.size(), CV_8UC3);
  std::ranges::transform(labels, result.ptr<cv::Vec3b>(),
                         [&](int label) { return cv::Vec3b(*palette.ptr<cv::Vec3f>(label)); });
  if (!cv::imwrite(argv[2], result)) return 1;
  std::cout << palette.rows << " colours, at " << std::lround(cv::PSNR(photo, result)) << " dB\n";
}

#include <damascene/opencv.hpp>

#include "tests/io/pictures.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

TEST(OpenCv, AnImageViewIsRgbAndSharesARegionsPixels) {
  for (const int type : {CV_8UC3, CV_8UC4}) {
    cv::Mat part = noise(type)(cv::Rect(3, 2, 20, 10));
    part += cv::Scalar(0, 0, 0, 255);
    const View<const std::uint8_t, 3> image = image_view<const std::uint8_t>(part);
    EXPECT_EQ(image.shape(), (Shape<3>{10, 20, 3}));
    EXPECT_EQ(&image(9, 7, 0), part.ptr(9, 7) + 2);
    EXPECT_EQ(&image(9, 7, 2), part.ptr(9, 7));
  }
}

TEST(OpenCv, TransparencyIsNeverDropped) {
  const cv::Mat part = noise(CV_8UC4)(cv::Rect(3, 2, 20, 10));
  EXPECT_ERROR(InvalidArgument, "partly transparent", image_view<const std::uint8_t>(part));
  const auto& stored = part.at<cv::Vec4b>(9, 7);
  EXPECT_THAT(values_of(to_rgba<std::uint8_t>(part)[9][7]),
              testing::ElementsAre(stored[2], stored[1], stored[0], stored[3]));
}

TEST(OpenCv, AMatrixSurvivesTheWayThereAndBack) {
  const cv::Mat colour = noise(CV_32FC3).colRange(1, 30);
  EXPECT_EQ(cv::norm(to_mat(image_view<float>(colour)), colour), 0);
  const cv::Mat labels = noise(CV_32S).colRange(1, 30);
  EXPECT_EQ(cv::norm(to_mat(map_view<const std::int32_t>(labels)), labels), 0);
}

TEST(OpenCv, AWrongTypeIsNamed) {
  EXPECT_ERROR(InvalidArgument, "is CV_8UC3, but rows and columns of CV_32F",
               image_view<float>(noise(CV_8UC3)));
  EXPECT_ERROR(InvalidArgument, "one channel", map_view<float>(noise(CV_32FC3)));
  EXPECT_ERROR(InvalidArgument, "is empty", image_view<std::uint8_t>(cv::Mat()));
  EXPECT_ERROR(InvalidArgument, "host memory",
               to_mat(View<float, 2>(nullptr, {1, 1}, Memory::device)));
}

}  // namespace
}  // namespace damascene::test

// This example uses local cues in an OpenCV program, to find where a texture changes.
// usage: opencv_cues PHOTO RESULT.png
#include <iostream>

#include <opencv2/imgcodecs.hpp>

#include <damascene/contours.hpp>
#include <damascene/localcues.hpp>
#include <damascene/opencv.hpp>

int main(int argc, char** argv) {
  using namespace damascene;
  if (argc != 3) return 2;
  cv::Mat photo;
  cv::imread(argv[1]).convertTo(photo, CV_32F, 1 / 255.0);

  Context context;
  const CueLabels labels = find_cue_labels(context, image_view<const float>(photo));
  const Array<float, 4> cues(context, {12, 8, photo.rows, photo.cols});  // These stay on the GPU.
  local_cues(context, labels, cues);

  const Index texture_at_radius_10 = 10;
  const cv::Mat texture(photo.size(), CV_32F);
  max_over_orientations(context, cues[texture_at_radius_10], map_view<float>(texture));

  const double strongest = cv::norm(texture, cv::NORM_INF);
  if (!cv::imwrite(argv[2], texture * (255 / strongest))) return 1;
  std::cout << labels.textons.centres.shape(0) << " textons; the strongest texture gradient is "
            << strongest << '\n';
}

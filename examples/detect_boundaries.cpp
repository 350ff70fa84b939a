// This example runs the whole detector, for a boundary map and the regions that it encloses.
// usage: detect_boundaries PHOTO MAP.png
#include <iostream>

#include <damascene/detector.hpp>
#include <damascene/io.hpp>

int main(int argc, char** argv) {
  using namespace damascene;
  if (argc != 3) return 2;
  const Array<float, 3> image = read_image(argv[1]);
  const Array<float, 2> thin({image.shape(0), image.shape(1)});
  Hierarchy hierarchy;

  Detector detector;  // Reuse a detector, since its memory and tables serve the next image too.
  detector.detect(image, {.thin = thin, .hierarchy = &hierarchy});
  write_map(argv[2], thin, MapFormat::png);

  const Array<std::int32_t, 2> labels(thin.shape());
  std::cout << cut_hierarchy(hierarchy, labels, {.max_regions = 20}) << " regions\n";
}

// This is the manual's first C++ program. test_front_ends.py compares it with the other front ends.
// usage: cpp_front_end IMAGE FOLDER MODEL [PAGE]
#include <iostream>
#include <span>

#include <damascene/detector.hpp>
#include <damascene/raster.hpp>

int main(int argc, char** argv) {
  using namespace damascene;
  const std::span<char*> words(argv, argc);
  if (words.size() < 4) return 2;
  try {
    const Model model = load_model(words[3]);
    RasterOptions options{.model = model};
    if (words.size() > 4) options.page = std::atoi(words[4]);
    const Array<float, 3> image = options.page || !model.bands.empty()
                                      ? std::move(read_raster(words[1], options).pixels)
                                      : read_image(words[1]);
    const Array<float, 2> thin({image.shape(0), image.shape(1)});
    Hierarchy hierarchy;
    Detector({.model = model}, Context(Backend::cpu))
        .detect(image, {.thin = thin, .hierarchy = &hierarchy});
    const Array<std::int32_t, 2> labels(thin.shape());
    cut_hierarchy(hierarchy, labels, {.threshold = model.threshold.value_or(0.2F)});

    const std::filesystem::path folder = words[2];
    write_map(folder / "thin.npy", thin, MapFormat::npy);
    std::copy_n(labels.data(), labels.size(), thin.data());
    write_map(folder / "labels.npy", thin, MapFormat::npy);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

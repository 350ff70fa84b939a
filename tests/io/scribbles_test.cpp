#include <damascene/scribbles.hpp>

#include "tests/support/maps.hpp"

namespace damascene::test {
namespace {

TEST(ScribbleFiles, GiveSeedsOverAStridedImageAndNoneUnderItsMask) {
  const TemporaryFolder folder;
  const auto wide = synthetic_photo(20, 40);
  const View<const float, 3> photo = wide.slice(1, 5, 30);
  Context host(Backend::cpu);
  const Array<float, 3> painted = download(host, photo);
  const Array<std::uint8_t, 2> mask({20, 30});
  for (Index y = 0; y < 20; ++y) {
    std::ranges::copy(std::array{1.0F, 0.0F, 1.0F}, &painted(y, 3, 0));
    std::ranges::copy(std::array{0.0F, 1.0F, 0.0F}, &painted(y, 25, 0));
    std::fill_n(&mask(y, 0), 30, y < 15);
  }
  const std::filesystem::path file = folder.write("strokes.ppm", ppm_of(painted));
  const Scribbles scribbles = read_scribbles(file, photo, mask);
  EXPECT_THAT(scribbles.colours,
              testing::ElementsAre(std::pair(1, "#00ff00"), std::pair(2, "#ff00ff")));
  EXPECT_EQ(std::pair(scribbles.seeds(9, 25), scribbles.seeds(9, 3)), std::pair(1, 2));
  EXPECT_EQ(count_nonzero(values_of(scribbles.seeds)), 2 * 15);
  EXPECT_ERROR(FileError, "the scribbles are 30x20, but the image is 40x20",
               read_scribbles(file, wide));
}

}  // namespace
}  // namespace damascene::test

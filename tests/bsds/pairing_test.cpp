#include "io/pairing.hpp"

#include "io/files.hpp"
#include "tests/support/maps.hpp"

namespace damascene::test {
namespace {

using testing::ElementsAre;

class Pairing : public testing::Test {
 protected:
  /// Writes a photograph's noise for each name, or a line where the name has a star.
  void write(const std::vector<std::string>& names) const {
    for (const std::string& name : names) {
      const bool is_truth = name.starts_with('*');
      folder.write(name.substr(is_truth ? 1 : 0),
                   pgm_of(is_truth ? lines({{9, 1}}) : random_array(Shape<2>{20, 30}, 1)));
    }
  }

  std::vector<std::string> pairs(const std::string& inputs, const std::string& truth,
                                 const detail::PairingOptions& options = {}) const {
    std::vector<std::string> found;
    for (const auto& [name, files] :
         detail::pair_files(detail::images_in(folder / inputs), folder / truth, options).images) {
      found.push_back(files.input.filename());
      for (const std::filesystem::path& file : files.ground_truth)
        found.back() += " " + file.filename().string();
    }
    return found;
  }

  TemporaryFolder folder;
};

TEST_F(Pairing, FindsImagesBesideTheirGroundTruth) {
  write({"1/a.tif", "*1/a_masks.tif", "1/b.tif", "*1/b_masks.tif", "1/out/a.png"});
  EXPECT_THAT(pairs("1", "1/."), ElementsAre("a.tif a_masks.tif", "b.tif b_masks.tif"));
  write({"2/7_img.png", "*2/7-Label.png", "2/7_2_img.png", "*2/7_2-Label.png"});
  EXPECT_THAT(pairs("2", "2"), ElementsAre("7_img.png 7-Label.png", "7_2_img.png 7_2-Label.png"));
  write({"3/a.jpg", "*3/a.png", "3/b.tif", "*3/b.npy"});
  EXPECT_THAT(pairs("3", "3"), ElementsAre("a.jpg a.png", "b.tif b.npy"));
  write({"4/0_img.tif", "*4/0_masks.tif", "4/0_flows.tif", "4/0_seg.npy"});
  EXPECT_THAT(pairs("4", "4"), ElementsAre("0_img.tif 0_masks.tif"));
  write({"5/a.png", "*5/a_mask.png", "*5/a_mask_1.png", "5/b.png", "*5/b_mask.png"});
  EXPECT_THAT(pairs("5", "5"), ElementsAre("a.png a_mask.png a_mask_1.png", "b.png b_mask.png"));
  write({"maps/a.png", "maps/b.png", "6/a.tif", "6/a.geojson", "*7/a/masks/1.png"});
  EXPECT_THAT(pairs("maps", "6"), ElementsAre("a.png a.geojson"));
  EXPECT_THAT(pairs("maps", "7"), ElementsAre("a.png 1.png"));
  EXPECT_THAT(pairs("maps", "1"), ElementsAre("a.png a_masks.tif", "b.png b_masks.tif"));
}

TEST_F(Pairing, NeverTakesAnImageAsItsOwnGroundTruth) {
  write({"images/a.png", "images/b.png"});
  EXPECT_ERROR(FileError, "cannot be its own ground truth", pairs("images", "images"));
  create_directory(folder / "links");
  create_symlink(folder / "images/a.png", folder / "links/a.png");
  EXPECT_ERROR(FileError, "a.png: an image cannot be its own", pairs("images", "links"));
  EXPECT_ERROR(FileError, "cannot be its own", pairs("links", "images/a.png"));
}

TEST_F(Pairing, DoesNotChooseBetweenLinesAndAMask) {
  write({"maps/a.png", "*truth/a.png", "*truth/a_mask.png"});
  EXPECT_ERROR(FileError, "a_mask.png", pairs("maps", "truth"));
}

TEST_F(Pairing, LeavesNoImageOutForItsGroundTruthsFormat) {
  write({"maps/a.png", "maps/b.png", "maps/c.png", "maps/d.png", "maps/e.png", "*truth/a.png",
         "truth/a.jpg", "*truth/b.ppm", "*truth/c.webp", "*truth/d.gif", "*truth/e.jpg"});
  EXPECT_THAT(pairs("maps", "truth"), ElementsAre("a.png a.png", "b.png b.ppm", "c.png c.webp",
                                                  "d.png d.gif", "e.png e.jpg"));
}

TEST_F(Pairing, CountsTheMissingImagesInOneMessageOrLeavesThemOut) {
  write({"maps/a.png", "*truth/a_1.png", "*truth/a_2.png", "*truth/b_1.png", "*truth/b_2.png",
         "*truth/c_1.png"});
  EXPECT_ERROR(FileError, "2 of 3 images are missing (b, c), and the option to score a subset",
               pairs("maps", "truth", {.subset = false}));
  EXPECT_THAT(pairs("maps", "truth", {.subset = true}), ElementsAre("a.png a_1.png a_2.png"));
  write({"other/z.png"});
  EXPECT_ERROR(FileError, "are missing", pairs("other", "truth", {.subset = true}));
}

}  // namespace
}  // namespace damascene::test

// `benchmarks/run-costs` compares the stated sizes with the process's peak.
#include <fmt/format.h>

#include <regex>

#include "tests/support/program.hpp"

namespace damascene::test {
namespace {

class MemoryLimits : public ProgramTest {
 protected:
  /// Returns the megabytes that the first refusal asks for.
  int asked_for(const std::string& command) const {
    const Outcome outcome = run(command + " -o out --backend cpu --memory 1M");
    EXPECT_EQ(outcome.status, 1) << command;
    std::smatch size;
    EXPECT_TRUE(std::regex_search(outcome.err, size,
                                  std::regex("needs ([0-9]+) MB, and the memory budget is 1 MB")))
        << outcome.err;
    return size.empty() ? 0 : std::stoi(size[1]);
  }
};

TEST_F(MemoryLimits, TheStatedSizeIsEnoughAndChangesNoResult) {
  folder.write("in/a.ppm", ppm_of(synthetic_photo(90, 120)));
  folder.write("in/b.ppm", ppm_of(synthetic_photo(70, 50)));
  for (const auto& [command, result] :
       {std::pair<std::string, std::string>{"detect in --format npy", "b.npy"},
        {"segment in --table --polygons --explore", "table/b.csv"},
        {"segment in --superpixels 9 --size 200", "labels/b.png"}}) {
    const Outcome limited =
        run(fmt::format("{} --backend cpu -o limited --memory {}M", command, asked_for(command)));
    ASSERT_EQ(limited.status, 0) << limited.err;
    ASSERT_EQ(run(command + " --backend cpu -o free").status, 0);
    EXPECT_EQ(bytes_of(folder / "limited" / result), bytes_of(folder / "free" / result));
    for (const char* output : {"limited", "free"}) std::filesystem::remove_all(folder / output);
  }
}

TEST_F(MemoryLimits, CountThePhotoAndTheResultsBeforeAnyPixelIsDecoded) {
  // The JPEG ends with its header, which claims 9 megapixels, so decoding it would fail.
  folder.write("a.jpg", std::string("\xff\xd8\xff\xc0\x00\x11\x08\x0b\xb8\x0b\xb8\x03\x01\x11\x00"
                                    "\x02\x11\x00\x03\x11\x00\xff\xda\x00\x0c\x03\x01\x00\x02\x00"
                                    "\x03\x00\x00\x3f\x00",
                                    35));
  const int thin = asked_for("detect a.jpg"), regions = asked_for("segment a.jpg");
  // The photo as floats takes 108 MB, and the eight orientations 288.
  EXPECT_GT(regions, 108 + 288);
  EXPECT_GT(regions, thin + 108);
  EXPECT_GT(asked_for("segment a.jpg --table"), regions + 100);
  EXPECT_GT(asked_for("detect a.jpg --map oriented"), thin + 288);
}

}  // namespace
}  // namespace damascene::test

#include "io/map_files.hpp"
#include "tests/fuzz/readers.hpp"
#include "tests/support/maps.hpp"

namespace damascene::test {
namespace {

/// Corrupts a file. Most changes hit the header, and many insert a value that tests a size check.
std::string damaged(std::string bytes, std::mt19937& generator) {
  const std::vector<std::string> words{"-1",
                                       "0",
                                       "2147483648",
                                       "9223372036854775807",
                                       "1e999",
                                       "\xff\xff\xff\x7f",
                                       std::string(4, '\0'),
                                       "[",
                                       ",",
                                       "null",
                                       "(",
                                       ">f8",
                                       "True"};
  for (unsigned changes = 1 + generator() % 3; changes > 0 && !bytes.empty(); --changes) {
    const std::size_t at =
        generator() % std::min<std::size_t>(bytes.size(), generator() % 2 == 0 ? 80 : SIZE_MAX);
    const std::string& word = words[generator() % words.size()];
    switch (generator() % 5) {
      case 0:
        bytes[at] = static_cast<char>(generator());
        break;
      case 1:
        bytes.resize(at);
        break;
      case 2:
        bytes.erase(at, generator() % 8);
        break;
      case 3:
        bytes.insert(at, word);
        break;
      default:
        bytes.replace(at, word.size(), word);
    }
  }
  return bytes;
}

TEST(DamagedFiles, AreReadOrRefusedWithAFileError) {
  const TemporaryFolder folder;
  const auto map = random_array(Shape<2>{3, 4}, 1);
  write_map(folder / "a.npy", map, MapFormat::npy);
  detail::write_pb(folder / "a.pb", map);
  std::mt19937 generator(1);
  for (const std::filesystem::path& path :
       {folder / "a.npy", folder / "a.pb", folder.write("a.ppm", ppm_of(synthetic_photo(3, 4))),
        std::filesystem::path(DAMASCENE_SOURCE_DIR "/models/reference.json")}) {
    ASSERT_EQ(count_readers_that_take(path), 1) << path;
    int taken = 0;
    constexpr int trials = 500;
    for (int trial = 0; trial < trials; ++trial)
      taken += count_readers_that_take(folder.write("damaged", damaged(bytes_of(path), generator)));
    EXPECT_THAT(taken, testing::AllOf(testing::Gt(0), testing::Lt(trials))) << path;
  }
}

TEST(DamagedFiles, AModelNestedWithoutEndIsRefused) {
  const TemporaryFolder folder;
  const std::string deep = std::string(300000, '[') + std::string(300000, ']');
  EXPECT_ERROR(FileError, "version needs a whole number",
               load_model(folder.write("deep.json", R"({"version":)" + deep + "}")));
}

}  // namespace
}  // namespace damascene::test

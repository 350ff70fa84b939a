#include "damascene/model/safetensors.hpp"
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
        std::filesystem::path(DAMASCENE_SOURCE_DIR "/models/reference.json"),
        std::filesystem::path(DAMASCENE_SOURCE_DIR
                              "/tests/released/data/v0_2_0/format-3.safetensors")}) {
    ASSERT_EQ(count_readers_that_take(path), 1) << path;
    int taken = 0;
    constexpr int trials = 500;
    for (int trial = 0; trial < trials; ++trial)
      taken += count_readers_that_take(folder.write("damaged", damaged(bytes_of(path), generator)));
    EXPECT_THAT(taken, testing::AllOf(testing::Gt(0), testing::Lt(trials))) << path;
  }
}

TEST(DamagedFiles, AModelsJsonIsRefusedPastItsLimitsInAnyFormat) {
  const TemporaryFolder folder;
  const auto list_of = [](const std::string& entry, int count) {
    std::string text = R"({"layers":[)" + entry;
    for (int i = 1; i < count; ++i) text += "," + entry;
    return text + "]}";
  };
  const std::pair<std::string, const char*> excesses[] = {
      {R"({"version":)" + std::string(300000, '[') + std::string(300000, ']') + "}",
       "past the limit of 32 levels of nesting"},
      {list_of(R"({"name":"a\"["})", 30000), "past the limit of 20000 strings, lists and objects"},
      {list_of("0", 2'000'002), "past the limit of 2000000 values"},
      {list_of(std::string(1'000'000, ' ') + "0", 32), "past the limit of 32000000 bytes"}};
  for (const auto& excess : excesses) {
    const std::string& json = excess.first;
    const std::uint64_t length = json.size();
    const std::string header(reinterpret_cast<const char*>(&length), sizeof length);
    for (const std::string& bytes :
         {json, header + json, detail::SafetensorsWriter().finish("damascene", json)})
      EXPECT_ERROR(FileError, excess.second, load_model(folder.write("model", bytes)));
  }
}

TEST(DamagedFiles, WhatIsNoModelAtAllIsNamed) {
  const TemporaryFolder folder;
  const auto path = folder.write("m", "");
  EXPECT_ERROR(FileError, "m: the file is empty", load_model(path));
  std::filesystem::resize_file(path, std::uintmax_t{3} << 30);
  EXPECT_ERROR(FileError, "m: the file is past the limit of 256 MB", load_model(path));
  folder.write("m", "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 8911544\n");
  EXPECT_ERROR(FileError, "m: the file is a Git LFS pointer", load_model(path));
  EXPECT_ERROR(FileError, "cannot be read: Is a directory", load_model(path.parent_path()));
}

}  // namespace
}  // namespace damascene::test

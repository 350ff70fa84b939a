#include "filesystem/pending_file.hpp"

#include <sys/stat.h>

#include <future>

#include "filesystem/file_bytes.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

namespace fs = std::filesystem;

TEST(PendingFiles, KeepThePermissionsOfWhatTheyReplace) {
  const TemporaryFolder folder;
  for (const auto mode : {fs::perms(0600), fs::perms(0444), fs::perms(0775)}) {
    fs::remove(folder / "a");
    fs::permissions(folder.write("a", "old"), mode);
    detail::PendingFile file(folder / "a");
    EXPECT_EQ(fs::status(file.temporary()).permissions(), fs::perms(0600));
    file.append("new");
    file.publish();
    EXPECT_EQ(bytes_of(folder / "a"), "new");
    EXPECT_EQ(fs::status(folder / "a").permissions(), mode);
  }
}

TEST(PendingFiles, GoThroughLinksAndIntoPipes) {
  const TemporaryFolder folder;
  fs::create_symlink(folder.write("real", "old"), folder / "link");
  detail::write_file(folder / "link", "new");
  EXPECT_EQ(bytes_of(folder / "real"), "new");

  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  auto reader = std::async(std::launch::async, detail::read_file, folder / "pipe");
  detail::write_file(folder / "pipe", "through");
  EXPECT_EQ(reader.get(), "through");
  EXPECT_TRUE(fs::is_fifo(folder / "pipe"));
}

TEST(PendingFiles, ChangeNothingUntilTheyArePublished) {
  const TemporaryFolder folder;
  folder.write("a", "old");
  folder.write("stale", "old");
  const auto write = [&] {
    detail::write_file(folder / "a", "new");
    detail::write_file(folder / "b", "new");
    detail::discard(folder / "stale");
  };
  detail::gather_files(write);
  EXPECT_THAT(folder.files(), testing::ElementsAre("a", "stale"));
  EXPECT_EQ(bytes_of(folder / "a"), "old");
  detail::gather_files(write).publish_as_one();
  EXPECT_THAT(folder.files(), testing::ElementsAre("a", "b"));
  EXPECT_EQ(bytes_of(folder / "a"), "new");
}

TEST(PendingFiles, KnowTheChecksumOnlyOfWhatIsAppended) {
  const TemporaryFolder folder;
  const auto write = [&] {
    detail::PendingFile appended(folder / "a");
    for (const char* part : {"one", "three"}) appended.append(part);
    detail::publish(std::move(appended));
    detail::publish(detail::PendingFile(folder / "b", detail::PendingFile::Filled::by_name));
  };
  const auto add_size = [](std::string_view bytes, std::uint64_t sum) {
    return sum + bytes.size();
  };
  const detail::PendingFiles files = detail::gather_files(write, {{add_size, 100}});
  EXPECT_EQ(files.written[0].checksum().value_or(detail::RunningChecksum{}).value, 108);
  EXPECT_FALSE(files.written[1].checksum());
  EXPECT_FALSE(detail::gather_files(write).written[0].checksum());
}

TEST(PendingFiles, LeftBehindAreRemovedOnlyForTheGivenOutputs) {
  const TemporaryFolder folder;
  const detail::PendingFile a(folder / "a.png"), b(folder / "b.png");
  detail::remove_partial_files({folder / "a.png", folder / "gone/b.png"});
  EXPECT_THAT(folder.files(), testing::ElementsAre(b.temporary().filename()));
}

}  // namespace
}  // namespace damascene::test

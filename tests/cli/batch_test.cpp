// These tests cover long runs: folder trees, shards, several GPUs, and resuming after an interrupt
// or a fault.
#include <csignal>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/batch.hpp"
#include "cli/interrupts.hpp"
#include "core/fill.hpp"
#include "tests/support/program.hpp"

namespace damascene::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Batches : public ProgramTest {
 protected:
  Batches() {
    for (const char* name :
         {"in/a.ppm", "in/b.ppm", "in/x/a.PPM", "in/x/y z/c.d.ppm", "in/.cache/e.ppm"})
      folder.write(name, photo);
  }

  /// Returns the inputs that a run reports.
  std::vector<std::string> detected(const std::string& arguments) const {
    const Outcome outcome = run("detect --report json --map local -q " + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    std::vector<std::string> inputs;
    std::istringstream lines(outcome.out);
    for (std::string line; std::getline(lines, line);)
      inputs.push_back(nlohmann::json::parse(line)["input"]);
    return inputs;
  }
  std::vector<std::string> files_in(const std::string& prefix) const {
    std::vector<std::string> files = folder.files();
    std::erase_if(files, [&](const std::string& file) { return !file.starts_with(prefix); });
    return files;
  }
  cli::Batch batch_of_all(const cli::SharedOptions& shared) const {
    cli::OutputFolder none("-", {}, 1);
    cli::Batch batch(cli::list_jobs({.inputs = {folder / "in"}, .recursive = true}, shared, none),
                     shared);
    batch.outputs = cli::plan_outputs({"thin"}, "", {});
    return batch;
  }

  std::string photo = ppm_of(synthetic_photo(21, 30));
};

TEST_F(Batches, RecursiveMirrorsTheTreeButNotItsOwnOutputOrALoop) {
  fs::create_directory_symlink("..", folder / "in/x/up");
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(detected("in --recursive -o in/maps").size(), 4);
  EXPECT_THAT(files_in("in/maps"), ElementsAre("in/maps/a.pgm", "in/maps/b.pgm", "in/maps/x/a.pgm",
                                               "in/maps/x/y z/c.d.pgm"));
  fs::rename(folder / "in/maps", folder / "edges");
  ASSERT_EQ(run("segment in -r -o out --edges edges").status, 0);
  EXPECT_TRUE(exists(folder / "out/labels/x/y z/c.d.png"));
  fs::create_directories(folder / "empty/below");
  expect_refusal(1, "detect empty -o out", "--recursive");
}

TEST_F(Batches, EdgesPairWithThe2009FormsThinMaps) {
  ASSERT_EQ(run("in/a.ppm").status, 0);
  fs::create_directory(folder / "edges");
  fs::rename(folder / "in/a.thin.pb", folder / "edges/a.thin.pb");
  EXPECT_EQ(detected("in/a.ppm -o out --edges edges").size(), 1);
}

TEST_F(Batches, ShardsCoverEachImageOnceCountedFromZeroOrOne) {
  for (const int first : {0, 1}) {
    std::multiset<std::string> seen;
    for (int shard = first; shard < first + 3; ++shard) {
      for (const std::string& input :
           detected("in -r -o out --shard " + std::to_string(shard) + "/3"))
        seen.insert(input);
    }
    EXPECT_THAT(seen, ElementsAre("in/a.ppm", "in/b.ppm", "in/x/a.PPM", "in/x/y z/c.d.ppm"));
  }
  EXPECT_THAT(detected("in -r -o out --shard 8/9"), testing::IsEmpty());
}

TEST_F(Batches, SkipExistingRedoesWhatLacksAnyResult) {
  const std::string arguments = "in -r -o out --map textons --skip-existing";
  EXPECT_EQ(detected(arguments).size(), 4);
  EXPECT_THAT(detected(arguments), testing::IsEmpty());
  fs::remove(folder / "out/textons/x/a.pgm");
  EXPECT_THAT(detected(arguments), ElementsAre("in/x/a.PPM"));
  EXPECT_THAT(detected(arguments + " --shard 0/2"), testing::IsEmpty());

  ASSERT_EQ(run("segment in -o out --polygons").status, 0);
  fs::remove(folder / "out/polygons/b.geojson");
  EXPECT_THAT(run("segment in -o out --polygons --skip-existing").out,
              testing::MatchesRegex("in/b.ppm: [^\n]*\n"));
}

TEST_F(Batches, ResumeWithTheirResultsAmongTheImages) {
  EXPECT_THAT(detected("in -o in --skip-existing --shard 0/2"), ElementsAre("in/a.ppm"));
  EXPECT_THAT(detected("in -o in --skip-existing --shard 1/2"), ElementsAre("in/b.ppm"));
  EXPECT_THAT(detected("in -o in --skip-existing"), testing::IsEmpty());
  EXPECT_THAT(detected("in -o in"), ElementsAre("in/a.ppm", "in/b.ppm"));
  fs::remove(folder / "in/.damascene-record");
  EXPECT_THAT(detected("in -o in --skip-existing"), testing::IsEmpty());
  expect_refusal(2, "detect in -o in --overwrite", "would both be written");
  expect_refusal(2, "detect in/a.pgm -o in --skip-existing", "would replace the input");
}

TEST_F(Batches, AKilledRunLeavesWholeFilesAndResumes) {
  for (int index = 0; index < 60; ++index)
    folder.write("many/" + std::to_string(index) + ".ppm", photo);
  const std::string arguments = "detect many --map oriented --model classic --skip-existing -q -o ";
  ASSERT_EQ(run(arguments + "whole --shard 0/60").status, 0);
  const std::string whole = bytes_of(folder / "whole/0.npy");
  for (const std::string signal : {"TERM", "KILL"}) {
    run(
        fmt::format("{0}{1} & for try in $(seq 3000); do [ -e {1}/1.npy ] && break; sleep 0.01; "
                    "done; kill -{1} $!; wait",
                    arguments, signal));
    for (const std::string& file : files_in(signal)) {
      EXPECT_TRUE(bytes_of(folder / file) == whole ||
                  (signal == "KILL" && file.starts_with("KILL/.")))
          << file;
    }
    ASSERT_EQ(run(arguments + signal).status, 0);
    EXPECT_EQ(files_in(signal).size(), 60);
  }
}

TEST_F(Batches, ManyImagesOpenTheDeviceEarlyAndAreRecordedAlike) {
  for (int index = 0; index < 200; ++index)
    folder.write("many/" + std::to_string(index) + ".ppm", photo);
  const std::string options = " --model classic --map local --format png -q";
  folder.write("out/7.png", "mine");
  expect_refusal(2, "detect many -o out" + options, "out/7.png has no record");
  ASSERT_EQ(run("detect many -o out --overwrite" + options).status, 0);
  ASSERT_EQ(run("detect in/a.ppm -o one" + options).status, 0);
  const std::vector<std::string> maps = files_in("out");
  EXPECT_EQ(maps.size(), 200);
  for (const std::string& map : maps)
    EXPECT_EQ(bytes_of(folder / map), bytes_of(folder / "one/a.png")) << map;
  // The copies have other stamps, so their checksums are taken from the files this time.
  fs::copy(folder / "many", folder / "images");
  fs::copy(folder / "out", folder / "maps");
  const Outcome again = run("detect images -o maps --skip-existing --report json" + options);
  EXPECT_EQ(again.status, 0) << again.err;
  EXPECT_EQ(again.out, "");
}

TEST_F(Batches, AFullDiskLeavesNoFile) {
  const Outcome outcome = run("detect in -o out --map oriented -q", "ulimit -f 8;");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("out/b.npy: cannot be written"));
  EXPECT_THAT(files_in("out"), testing::IsEmpty());
}

TEST_F(Batches, SeveralGpusWriteWhatOneDoes) {
  ASSERT_EQ(run("detect in -r -o one").status, 0);
  for (const std::string devices : {"all", "0,0"}) {
    ASSERT_EQ(run(fmt::format("detect in -r -o {0} --device {0}", devices)).status, 0);
    for (const std::string& file : files_in("one"))
      EXPECT_EQ(bytes_of(folder / (devices + file.substr(3))), bytes_of(folder / file));
  }
}

TEST_F(Batches, AFailedGpuStopsTheRunAndSaysHowToResume) {
  const cli::SharedOptions shared{.quiet = true};
  cli::Batch batch = batch_of_all(shared);
  batch.write = [](const cli::Detection& detection) {
    if (detection.job.name == "x/a") throw DeviceError("a kernel faulted");
  };
  EXPECT_ERROR(DeviceError,
               "a.PPM: a kernel faulted\nStopped after 2 of 4 images. To resume, run the same "
               "command with --skip-existing",
               cli::detect_each(batch, {}, shared, [](const cli::Detection& /*detection*/) {}));
}

class BatchesDeathTest : public Batches {
 protected:
  BatchesDeathTest() { testing::FLAGS_gtest_death_test_style = "threadsafe"; }
};

TEST_F(BatchesDeathTest, AFaultThatKillsCudaSaysHowToResume) {
  NEEDS_GPU();
  const auto run_into_a_fault = [&] {
    const cli::SharedOptions shared{.threads = 1};
    cli::Batch batch = batch_of_all(shared);
    batch.write = [](const cli::Detection& /*detection*/) {
      Context context(Backend::cuda);
      detail::fill(context, {nullptr, {1, 1, 1}, Memory::device}, 0);
    };
    try {
      cli::detect_each(batch, {}, shared, [](const cli::Detection& /*detection*/) {});
    } catch (const DeviceError& error) {
      std::cerr << error.what();
    }
    fs::remove_all(folder.path());
    std::_Exit(0);
  };
  EXPECT_EXIT(run_into_a_fault(), testing::ExitedWithCode(0),
              "b.ppm: an earlier kernel faulted.*Stopped after 1 of 4.*--skip-existing");
}

TEST(InterruptDeathTest, WaitsForTheFilesBeingWritten) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  const auto interrupt = [](int signals) {
    std::signal(SIGINT, SIG_DFL);
    cli::finish_writes_on_interrupt();
    {
      const cli::InterruptGuard writing;
      for (int count = 0; count < signals; ++count) std::raise(SIGINT);
      std::cerr << "written";
    }
    std::cerr << " and more";
  };
  EXPECT_EXIT(interrupt(1), testing::KilledBySignal(SIGINT), "written$");
  EXPECT_EXIT(interrupt(2), testing::KilledBySignal(SIGINT), "^$");
}

}  // namespace
}  // namespace damascene::test

// These tests cover which files a run replaces, removes and passes over.
#include <fmt/format.h>

#include <damascene/model.hpp>

#include "tests/io/tiff_writer.hpp"
#include "tests/support/program.hpp"

namespace damascene::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Outputs : public ProgramTest {
 protected:
  Outputs() {
    folder.write("day1/a.ppm", first);
    folder.write("day2/a.ppm", second);
  }

  /// Returns the messages.
  std::string done(const std::string& arguments) const {
    const Outcome outcome = run(arguments + " --backend cpu");
    EXPECT_EQ(outcome.status, 0) << arguments << '\n' << outcome.err;
    return outcome.err;
  }
  bool works(const std::string& arguments) const {
    const Outcome outcome = run(arguments + " --skip-existing --backend cpu" +
                                (arguments.starts_with("detect") ? " --report json" : ""));
    EXPECT_EQ(outcome.status, 0) << arguments << '\n' << outcome.err;
    return !outcome.out.empty();
  }
  std::vector<std::string> files_below(const std::string& name) const {
    std::vector<std::string> found;
    for (const std::string& file : folder.files()) {
      if (file.starts_with(name + '/')) found.push_back(file.substr(name.size() + 1));
    }
    return found;
  }
  void forget(const std::string& name) const {
    ASSERT_TRUE(fs::remove(folder / name / ".damascene-record"));
  }
  std::string stack_of(Index pages) const {
    TiffWriter writer;
    for (Index page = 0; page < pages; ++page)
      writer.add({{12, 16, 1}, values_of(random_array<int>(Shape<2>{12, 16}, page, 0, 255))});
    return writer.bytes();
  }

  std::string first = ppm_of(synthetic_photo(40, 48, 1));
  std::string second = ppm_of(synthetic_photo(42, 48, 2));
};

TEST_F(Outputs, AFileOfTheUsersIsRefusedBeforeAnyWork) {
  folder.write("day1/0.ppm", second);
  folder.write("data/labels/a.png", "mine");
  expect_refusal(2, "segment day1 -o data", "data/labels/a.png has no record");
  expect_refusal(2, "segment day1 -o data --skip-existing", "--overwrite");
  expect_refusal(2, "detect day1 -o data/labels --map outline", "--overwrite");
  done("segment day1 -o data --format npy --overwrite");
  EXPECT_EQ(bytes_of(folder / "data/labels/a.png"), "mine");
  done("segment day1 -o data --overwrite");
  done("segment day1 -o data");
  expect_refusal(2, "detect day1 -o data/labels --format png", "by another command");

  fs::create_directories(folder / "out/a.pgm");
  expect_refusal(2, "detect day1 -o out --overwrite", "out/a.pgm is no plain file");
}

TEST_F(Outputs, AFilesNameIsNotTakenForAFolders) {
  expect_refusal(2, "detect day1/a.ppm -o a.svg", "a.svg looks like a file");
  expect_refusal(2, "segment day1 -o out/a.png", "--format");
  EXPECT_FALSE(exists(folder / "a.svg") || exists(folder / "out"));
  done("detect day1 -o a.svg/");
  done("detect day1 -o a.svg");
  done("detect day1 -o run-0.5");
}

TEST_F(Outputs, AnInputIsTheSameByItsPathOrItsContent) {
  done("detect day1 -o out");
  done("detect ./day2/../day1/a.ppm -o day1/../out/ --map soft --model details");
  expect_refusal(2, "detect day2 -o out", "out/a.pgm was written for another input");
  expect_refusal(2, "detect day2 -o out --skip-existing", "another input");
  folder.write("copy/a.ppm", first);
  done("detect copy -o out");
  folder.write("copy/a.ppm", second);
  done("detect copy -o out");
  expect_refusal(2, "detect day1 -o out", "another input");

  done("detect - -o out <day1/a.ppm");
  done("detect - -o out --pages 1 <day2/a.ppm");
  EXPECT_FALSE(works("detect - -o out --pages 1 <day2/a.ppm"));
  EXPECT_TRUE(works("detect - -o out --pages 1 <day1/a.ppm"));
}

TEST_F(Outputs, AreKnownAfterAMoveOrACopyAndFromAFolderBelow) {
  done("detect day1 -o out --map thin,soft");
  fs::create_directory(folder / "far");
  fs::copy(folder / "out", folder / "far/copy", fs::copy_options::recursive);
  EXPECT_FALSE(works("detect day1 -o far/copy --map soft,thin"));
  fs::rename(folder / "out", folder / "far/out");
  fs::rename(folder / "day1", folder / "far/day1");
  folder.write("far/day1/a.ppm", second);
  done("detect far/day1 -o far/out/thin");
  done("detect far/day1 -o far/out --map thin,soft --model details");
}

TEST_F(Outputs, AnEditShowsEvenWithItsSizeAndTimeRestored) {
  done("detect day1 -o out");
  std::string bytes = bytes_of(folder / "out/a.pgm");
  const auto time = fs::last_write_time(folder / "out/a.pgm");
  bytes.back() ^= 1;
  fs::last_write_time(folder.write("out/a.pgm", bytes), time);
  expect_refusal(2, "detect day1 -o out", "out/a.pgm has been changed");
  expect_refusal(2, "detect day1 -o out --skip-existing", "has been changed");
  fs::permissions(folder / "out/a.pgm", fs::perms(0600));
  done("detect day1 -o out --overwrite");
  EXPECT_NE(bytes_of(folder / "out/a.pgm"), bytes);
  EXPECT_EQ(fs::status(folder / "out/a.pgm").permissions(), fs::perms(0600));
}

TEST_F(Outputs, OverwriteNeverReplacesAnInput) {
  const std::string mask = pgm_of(lines({{9, 1}}, {40, 48}));
  folder.write("masks/a.pgm", mask);
  fs::create_directory_symlink("masks", folder / "link");
  for (const std::string option : {"--mask masks", "--edges masks/a.pgm", "masks/a.pgm"})
    EXPECT_EQ(run("detect day1 -o link --overwrite " + option).status, 2) << option;
  EXPECT_EQ(bytes_of(folder / "masks/a.pgm"), mask);
  folder.write("stdin.pgm", mask);
  expect_refusal(2, "detect - -o . --overwrite <stdin.pgm", "would replace the input on stdin");
}

TEST_F(Outputs, SkipExistingSkipsOnlyWhatIsUpToDate) {
  folder.write("mask.pgm", pgm_of(lines({{9, 1}}, {40, 48})));
  Model model = load_model("details");
  save_model(folder / "m.safetensors", model);
  const std::string command = "detect day1 -o out ";
  for (const std::string options :
       {"", "--model details", "--map soft", "--size 32", "--range 0:200", "--bands 1",
        "--format png", "--format png16", "--mask mask.pgm", "--model m.safetensors"}) {
    EXPECT_TRUE(works(command + options)) << options;
    EXPECT_FALSE(works(command + options + " --threads 1 -q")) << options;
  }
  model.threshold = 0.5F;
  save_model(folder / "m.safetensors", model);
  EXPECT_TRUE(works(command + "--model m.safetensors"));
  done(command + "--mask mask.pgm");
  folder.write("mask.pgm", pgm_of(lines({{10, 1}}, {40, 48})));
  EXPECT_TRUE(works(command + "--mask mask.pgm"));

  done(command);
  folder.write("day1/a.ppm", first);
  EXPECT_FALSE(works(command));
  for (const auto& [name, bytes] : {std::pair("day1/a.ppm", second),
                                    {"out/a.pgm", ""},
                                    {"day1/a.wld", "1 0 0 -1 5 5"},
                                    {"day1/a.wld", "1 0 0 -1 5 6"},
                                    {"out/a.wld", ""}}) {
    folder.write(name, bytes);
    EXPECT_TRUE(works(command)) << name;
    EXPECT_FALSE(works(command)) << name;
  }
}

TEST_F(Outputs, WithoutARecordArePassedOverAndCounted) {
  folder.write("day1/b.ppm", second);
  done("detect day1 -o out/thin");
  forget("out/thin");
  folder.write("out/thin/a.pgm", "older");
  EXPECT_THAT(done("detect day1 -o out --map thin,soft --skip-existing"),
              HasSubstr("could not vouch for the results of 2 images"));
  EXPECT_EQ(bytes_of(folder / "out/thin/a.pgm"), "older");
  EXPECT_TRUE(exists(folder / "out/soft/a.pgm"));
  expect_refusal(2, "detect day1 -o out/thin", "2 files are in the way");
  EXPECT_TRUE(works("detect day1 -o out/thin --overwrite"));
  EXPECT_FALSE(works("detect day1 -o out/thin --overwrite"));
}

TEST_F(Outputs, OtherLabelsTakeTheirOldFilesAwayAndSaySo) {
  done("detect day1 -o out --map thin,soft");
  done("segment day1 -o out --regions 9 --table --lines");
  EXPECT_EQ(done("segment day1 -o out --regions 9 --format npy --polygons"), "");
  folder.write("out/table/a.txt", "mine");
  folder.write("out/polygons/a.svg", "mine");
  const std::string messages = done("segment day1 -o out --regions 3 -q");
  for (const std::string file : {"table/a.csv", "lines/a.geojson", "labels/a.npy"})
    EXPECT_THAT(messages, HasSubstr("removed out/" + file));
  EXPECT_THAT(files_below("out"), ElementsAre("colours/a.png", "labels/a.png", "polygons/a.svg",
                                              "soft/a.pgm", "table/a.txt", "thin/a.pgm"));
}

TEST_F(Outputs, ATableThatIsNotOursIsNeverRemoved) {
  done("segment day1 -o out --regions 9 --table");
  folder.write("out/table/a.csv", "with my notes");
  done("segment day1 -o out --regions 9");
  expect_refusal(2, "segment day1 -o out --regions 3", "out/table/a.csv has been changed");
  EXPECT_THAT(done("segment day1 -o out --regions 3 --overwrite"), HasSubstr("to a.csv.old"));
  EXPECT_EQ(bytes_of(folder / "out/table/a.csv.old"), "with my notes");

  done("segment day1 -o out --regions 9 --table");
  forget("out");
  fs::remove_all(folder / "out/colours");
  done("segment day1 -o out --regions 3 --overwrite");
  EXPECT_THAT(files_below("out/table"), ElementsAre("a.csv.old", "a.csv.old2"));
}

TEST_F(Outputs, AFailedRunLeavesTheEarlierResultWhole) {
  const std::string command = "segment day1 -o out --table --explore --regions ";
  done(command + "9");
  const std::vector<std::string> files = folder.files();
  const std::string labels = bytes_of(folder / "out/labels/a.png");
  const Outcome outcome = run(command + "3 --backend cpu", "ulimit -f 10;");
  EXPECT_THAT(outcome.err, HasSubstr("a.html: cannot be written"));
  EXPECT_EQ(folder.files(), files);
  EXPECT_EQ(bytes_of(folder / "out/labels/a.png"), labels);
  EXPECT_FALSE(works(command + "9"));
  EXPECT_TRUE(works(command + "3"));
}

TEST_F(Outputs, AStackIsOneResult) {
  folder.write("z.tif", stack_of(3));
  folder.write("z-7.ppm", first);
  done("segment z.tif z-7.ppm -o out --table");
  EXPECT_EQ(done("segment z.tif -o out --pages 2 --regions 2"), "");
  folder.write("z.tif", stack_of(2));
  EXPECT_THAT(done("segment z.tif -o out --format npy"), HasSubstr("removed out/table/z-3.csv"));
  const std::vector<std::string> files = files_below("out");
  EXPECT_THAT(files, ElementsAre("colours/z-1.png", "colours/z-2.png", "colours/z-7.png",
                                 "labels/z-7.png", "labels/z.npy", "table/z-7.csv"));

  // These frames have a sample above their maximum.
  const std::string good = "P5 1 1 9 \1", bad = "P5 1 1 9 a";
  folder.write("z.tif", good + good + good + bad + bad + good);
  const Outcome outcome = run("detect z.tif -o out --map thin,overlay --format tiff");
  EXPECT_THAT(outcome.err, HasSubstr("z.tif: the PNM is damaged"));
  EXPECT_EQ(outcome.err.find("error"), outcome.err.rfind("error"));
  EXPECT_EQ(files_below("out"), files);
}

TEST_F(Outputs, OnePageSparesItsStackUnlessItReplacesTheLabels) {
  folder.write("z.tif", stack_of(2));
  done("segment z.tif -o first --table --format tiff");
  done("segment z.tif -o first --pages 2 --regions 2");
  EXPECT_THAT(files_below("first/labels"), ElementsAre("z.png", "z.tiff"));
  fs::create_directory(folder / "far");
  fs::rename(folder / "first", folder / "far/out");
  done("segment z.tif -o far/out --pages 2 --regions 3 --format tiff");
  EXPECT_THAT(files_below("far/out"), ElementsAre("colours/z.png", "labels/z.tiff"));
}

TEST_F(Outputs, ResultsAmongTheImagesAreNoImages) {
  for (const char* command : {"detect day1 -o day1", "detect day1 -o day1 --format png",
                              "segment day1 -r -o day1", "segment day1 -r -o day1"})
    done(command);
  EXPECT_THAT(files_below("day1"),
              ElementsAre("a.pgm", "a.png", "a.ppm", "colours/a.png", "labels/a.png"));
  done("detect day1 -r -o out");
  EXPECT_THAT(files_below("out"), ElementsAre("a.pgm"));
  done("detect out -o again");
  EXPECT_THAT(files_below("again"), ElementsAre("a.pgm"));
  fs::rename(folder / "day1/a.ppm", folder / "day1/b.ppm");
  done("detect day1 -o day1");
  EXPECT_TRUE(exists(folder / "day1/b.pgm"));
}

TEST_F(Outputs, SidecarsFollowTheirMapButTheUsersStay) {
  const std::string world = "2.0\n0\n0\n-2.0\n1001\n4999\n";
  folder.write("day1/a.wld", world);
  done("detect day1 -o day1");
  EXPECT_EQ(bytes_of(folder / "day1/a.wld"), world);

  done("detect day1/a.ppm -o out --format png");
  folder.write("out/a.png.ovr", "overviews");
  folder.write("out/a.png.aux.xml", "<PAMDataset/>");
  done("detect day1/a.ppm -o out --format png");
  EXPECT_THAT(files_below("out"), ElementsAre("a.pgw", "a.png", "a.png.aux.xml"));
  fs::remove(folder / "day1/a.wld");
  done("detect day1/a.ppm -o out --format png");
  EXPECT_THAT(files_below("out"), ElementsAre("a.png"));
  folder.write("out/a.pgw", world);
  done("detect day1/a.ppm -o out --format png");
  EXPECT_THAT(files_below("out"), ElementsAre("a.pgw", "a.png"));

  done("detect day2 -o placed");
  folder.write("placed/a.pgm.aux.xml", "<PAMDataset><SRS>EPSG:4326</SRS></PAMDataset>");
  folder.write("placed/a.pgm.ovr", "overviews");
  EXPECT_THAT(done("detect day2 -o placed"), HasSubstr("removed placed/a.pgm.ovr"));
  EXPECT_THAT(files_below("placed"), ElementsAre("a.pgm", "a.pgm.aux.xml"));
}

TEST_F(Outputs, The2009FormReplacesOnlyItsOwnFormats) {
  done("day1/a.ppm");
  fs::copy_file(folder / "day2/a.ppm", folder / "day1/a.ppm", fs::copy_options::overwrite_existing);
  done("day1/a.ppm");
  for (const std::string name : {"a.pb", "a.thin.pb", "aGpbAll.ary", "aPb.pgm"}) {
    folder.write("day1/" + name, "another program's file");
    expect_refusal(2, "day1/a.ppm", name + " is not in the format");
    done("day1/a.ppm --overwrite");
  }
  expect_refusal(2, "day1/a.ppm --mask day1/aPb.pgm --overwrite", "would replace the input");
}

TEST_F(Outputs, AMatFileThatWouldBeTooLargeIsRefusedByTheHeader) {
  folder.write("huge.pbm", "P4 9000 9000 " + std::string(std::size_t{9000} * 1125, '\0'));
  for (const std::string map : {"oriented", "ucm"})
    expect_refusal(1, "detect huge.pbm -o out --format mat --map " + map, "less than 2 GiB");
}

TEST_F(Outputs, TheRecordSurvivesDamageAndStaysShort) {
  for (int image = 0; image < 30; ++image) folder.write(fmt::format("many/{}.ppm", image), first);
  const std::string command = "detect many -o out --model details --size 16";
  std::size_t longest = 0;
  for (int round = 0; round < 10; ++round) {
    done(command);
    const std::string record = bytes_of(folder / "out/.damascene-record");
    longest = std::max<std::size_t>(longest, std::ranges::count(record, '\n'));
    folder.write("out/.damascene-record", record + "\nW 0123");
  }
  EXPECT_LT(longest, 450);
  EXPECT_FALSE(works(command));
}

}  // namespace
}  // namespace damascene::test

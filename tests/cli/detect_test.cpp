#include <sstream>

#include <nlohmann/json.hpp>

#include <damascene/detector.hpp>
#include <damascene/io.hpp>

#include "tests/support/program.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* without_gpus = "CUDA_VISIBLE_DEVICES=";

class Cli : public ProgramTest {
 protected:
  void SetUp() override { folder.write("photo.ppm", photo); }

  template <class T>
  std::vector<double> numbers_in(const std::string& file, std::size_t first,
                                 std::size_t count) const {
    std::vector<T> values(count);
    bytes_of(folder / file).copy(reinterpret_cast<char*>(values.data()), 4 * count, 4 * first);
    return {values.begin(), values.end()};
  }

  std::string photo = ppm_of(synthetic_photo(37, 53));
};

TEST_F(Cli, DetectWritesTheLibrarysThinMapAndAReport) {
  const Outcome outcome = run("detect photo.ppm -o out --report json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Array<float, 2> thin({37, 53});
  Detector().detect(read_image(folder / "photo.ppm"), {.thin = thin});
  EXPECT_LE(max_difference(values_of(read_image(folder / "out/photo.pgm")), values_of(thin)),
            0.501 / 255);

  const json report = json::parse(outcome.out);
  EXPECT_EQ(report["input"], "photo.ppm");
  EXPECT_EQ(report["width"], 53);
  EXPECT_EQ(report["height"], 37);
  EXPECT_EQ(report["backend"], why_no_gpu().empty() ? "cuda" : "cpu");
  EXPECT_EQ(report["converged"], true);
  EXPECT_GT(report["peak_bytes"], 0);
  EXPECT_TRUE(report["device"].is_string() && report["total_ms"].is_number() &&
              report["stages_ms"].contains("network"));
  EXPECT_FALSE(report["stages_ms"].contains("eigensolver"));

  const json of_gpb = json::parse(run("detect photo.ppm -o gpb --model classic --report json").out);
  const Report expected =
      Detector({load_model("classic")}).detect(read_image(folder / "photo.ppm"), {.thin = thin});
  ASSERT_EQ(expected.eigenvalues.size(), 9);
  EXPECT_EQ(of_gpb["eigenvalues"].get<std::vector<double>>(), expected.eigenvalues);
  EXPECT_GT(of_gpb["stages_ms"]["eigensolver"], 0);
}

TEST_F(Cli, SeveralMapsGoToFoldersOfTheirOwn) {
  ASSERT_EQ(run("detect --map thin,soft --map local,oriented,textons,eigenvectors,overlay "
                "photo.ppm -o out "
                "--model classic --textons 5 --eigenvectors 4")
                .status,
            0);
  EXPECT_THAT(folder.files(),
              ElementsAre("out/eigenvectors/photo.npy", "out/local/photo.pgm",
                          "out/oriented/photo.npy", "out/overlay/photo.png", "out/soft/photo.pgm",
                          "out/textons/photo.pgm", "out/thin/photo.pgm", "photo.ppm"));
  EXPECT_THAT(read_npy(folder / "out/eigenvectors/photo.npy").shape, ElementsAre(3, 37, 53));
  EXPECT_THAT(read_npy(folder / "out/oriented/photo.npy").shape, ElementsAre(8, 37, 53));
  EXPECT_EQ(std::ranges::max(values_of(read_image(folder / "out/textons/photo.pgm"))), 4 / 255.0F);
  EXPECT_EQ(read_image(folder / "out/overlay/photo.png").shape(2), 3);
}

TEST_F(Cli, TwoRunsWriteTheSameBytes) {
  for (const std::string out : {"a", "b"})
    ASSERT_EQ(run("detect photo.ppm --map oriented --format mat -o " + out).status, 0);
  EXPECT_EQ(bytes_of(folder / "a/photo.mat"), bytes_of(folder / "b/photo.mat"));
}

TEST_F(Cli, ABadFileGivesItsNameTheCauseAndNoOutput) {
  folder.write("empty.ppm", "");
  folder.write("cut.ppm", photo.substr(0, 2000));
  for (const std::string form : {"detect -o out ", ""}) {
    expect_refusal(1, form + "gone.ppm", "gone.ppm: cannot be read: No such file");
    expect_refusal(1, form + "empty.ppm", "empty.ppm: the file is empty");
    expect_refusal(1, form + "cut.ppm", "cut.ppm: the file is cut off");
  }
  EXPECT_FALSE(exists(folder / "out"));
  expect_refusal(1, "detect photo.ppm -o empty.ppm", "empty.ppm: cannot be written");
  expect_refusal(1, "detect photo.ppm -o out --model gone.json", "gone.json");
}

TEST_F(Cli, ABadFileInAFolderDoesNotStopTheRest) {
  folder.write("in/a.ppm", "");
  folder.write("in/b \"q\" \xff.PPM", photo);
  for (const char* other : {"in/._c.ppm", "in/notes.txt", "none/notes.txt"})
    folder.write(other, "no image");
  const Outcome outcome = run("detect in -o out --report json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("1 of 2 images failed"));
  EXPECT_EQ(json::parse(outcome.out)["input"], "in/b \"q\" \uFFFD.PPM");
  EXPECT_TRUE(exists(folder / "out/b \"q\" \xff.pgm"));
  expect_refusal(1, "detect none -o out", "none: the folder holds no images");
}

TEST_F(Cli, AFolderGivesTheSameBytesAsItsImagesOneByOne) {
  const std::string options = " --map thin,textons --format npy --model classic";
  const std::string single = "detect" + options + " -o single ";
  for (int index = 0; index < 14; ++index) {
    const std::string name = "in/" + std::to_string(index) + ".ppm";
    folder.write(name, ppm_of(synthetic_photo(40 - index, 20 + index % 3 * 9, index)));
    if (index % 3 == 1) {
      ASSERT_EQ(run(single + name).status, 0);
    }
  }
  ASSERT_EQ(run("detect in -o together" + options).status, 0);
  ASSERT_EQ(run("detect in -o serial --threads 1" + options).status, 0);
  int compared = 0;
  for (const std::string& file : folder.files()) {
    if (!file.starts_with("single/") && !file.starts_with("serial/")) continue;
    EXPECT_EQ(bytes_of(folder / file), bytes_of(folder / "together" / file.substr(7))) << file;
    ++compared;
  }
  EXPECT_EQ(compared, 2 * (5 + 14));
}

TEST_F(Cli, MessagesAndReportsFollowTheOrderOfTheInputs) {
  for (const char* good : {"in/b.ppm", "in/f.ppm"}) folder.write(good, photo);
  for (const char* bad : {"in/a.ppm", "in/c.ppm", "in/e.ppm"}) folder.write(bad, "");
  folder.write("in/d.ppm", ppm_of(synthetic_photo(200, 200)));
  const Outcome outcome =
      run("detect in -o out --report json 2>&1", std::string("ulimit -f 32; ") + without_gpus);
  EXPECT_EQ(outcome.status, 1);
  std::vector<std::string> lines;
  std::istringstream text(outcome.out);
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  EXPECT_THAT(
      lines,
      ElementsAre(HasSubstr("a.ppm: the file is empty"), HasSubstr("using the CPU"),
                  HasSubstr(R"("input":"in/b.ppm")"), HasSubstr("c.ppm: the file is empty"),
                  HasSubstr("d.pgm: cannot be written"), HasSubstr("e.ppm: the file is empty"),
                  HasSubstr(R"("input":"in/f.ppm")"),
                  HasSubstr("4 of 6 images failed: in/a.ppm, in/c.ppm, in/d.ppm, in/e.ppm")));
}

TEST_F(Cli, WrongUsageIsRefusedBeforeAnyWork) {
  folder.write("in/photo.png", photo);
  expect_refusal(2, "", "--help");
  expect_refusal(2, "detect photo.ppm", "--output");
  expect_refusal(2, "detect photo.ppm -o out --map thick", "thick");
  expect_refusal(2, "detect photo.ppm -o out --tolerance nan", "tolerance");
  expect_refusal(2, "detect photo.ppm -o out --map oriented --format png", "cannot hold");
  expect_refusal(2, "detect photo.ppm -o out --map overlay --format pgm", "cannot hold");
  expect_refusal(2, "detect photo.ppm in -o out", "would both be written to out/photo.pgm");
  expect_refusal(2, "detect in -o ./in/../in --format png", "would replace the input");
  for (const std::string arguments : {"1", "26", "9 0.5", "9 1e-6", "9 1e-3 3"})
    expect_refusal(2, "photo.ppm " + arguments, "range");
}

TEST_F(Cli, AutoSaysOnceThatItTakesTheCpuAndCudaNeverDoes) {
  folder.write("second.ppm", photo);
  const Outcome cuda = run("detect photo.ppm second.ppm -o out --backend cuda", without_gpus);
  EXPECT_EQ(cuda.status, 1);
  EXPECT_FALSE(exists(folder / "out"));
  const Outcome automatic = run("detect photo.ppm second.ppm -o out", without_gpus);
  EXPECT_EQ(automatic.status, 0);
  EXPECT_THAT(automatic.err,
              testing::MatchesRegex("damascene: warning: using the CPU, because [^\n]*\n"));
  EXPECT_EQ(run("detect photo.ppm -o out --quiet", without_gpus).err, "");
}

TEST_F(Cli, The2009FormPrintsItsLines) {
  const Outcome outcome = run("photo.ppm 5 1e-5 2");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("tolerance")));
  EXPECT_THAT(outcome.out, ContainsRegex("53 x 37 pixels\nChanges: [0-9]+\nChanges: "));
  for (const std::string stage :
       {"texton", "localcues", "intervene", "generalizedEigensolve", "spectralPb", "PostProcess"}) {
    EXPECT_THAT(outcome.out, ContainsRegex("\n>\\+< " + stage + " \\| [0-9]+\\.[0-9]{6} \\| ms\n"));
  }
  EXPECT_THAT(outcome.out,
              ContainsRegex("\n>\\+< Computation time: \\| [0-9]+\\.[0-9]{6} \\| seconds\n$"));
}

TEST_F(Cli, The2009FormWritesItsFiles) {
  ASSERT_EQ(run("photo.ppm").status, 0);
  EXPECT_THAT(folder.files(), ElementsAre("photo.pb", "photo.ppm", "photo.thin.pb",
                                          "photoGpbAll.ary", "photoPb.pgm", "photoPbthin.pgm"));
  const Array<float, 2> thin({37, 53});
  const Array<float, 2> unthinned({37, 53});
  const Array<float, 3> oriented({8, 37, 53});
  Detector({.model = load_model("classic")})
      .detect(read_image(folder / "photo.ppm"),
              {.thin = thin, .unthinned = unthinned, .oriented = oriented});

  EXPECT_THAT(numbers_in<std::int32_t>("photo.pb", 0, 2), ElementsAre(53, 37));
  EXPECT_EQ(numbers_in<float>("photo.pb", 2, unthinned.size()), values_of(unthinned));
  EXPECT_EQ(numbers_in<float>("photo.thin.pb", 2, thin.size()), values_of(thin));
  EXPECT_LE(max_difference(values_of(read_image(folder / "photoPb.pgm")), values_of(unthinned)),
            0.501 / 255);
  EXPECT_LE(max_difference(values_of(read_image(folder / "photoPbthin.pgm")), values_of(thin)),
            0.501 / 255);
  EXPECT_THAT(numbers_in<std::int32_t>("photoGpbAll.ary", 0, 4), ElementsAre(3, 8, 53, 37));
  std::size_t first = 4;
  for (const Index o : {3, 2, 1, 0, 7, 6, 5, 4}) {
    const View<float, 2> by_columns(oriented[o].data(), {53, 37}, {1, 53});
    EXPECT_EQ(numbers_in<float>("photoGpbAll.ary", first, thin.size()), values_of(by_columns)) << o;
    first += thin.size();
  }
}

TEST_F(Cli, DoctorSaysWhyThereIsNoGpu) {
  const json findings = json::parse(run("doctor --json", without_gpus).out);
  EXPECT_EQ(findings["cpu"]["works"], true);
  EXPECT_EQ(findings["cuda"]["works"], false);
  EXPECT_THAT(run("doctor", without_gpus).out,
              HasSubstr("No GPU can be used: " + findings["cuda"]["problem"].get<std::string>()));
}

TEST_F(Cli, DoctorListsAWorkingGpu) {
  NEEDS_GPU();
  const Outcome outcome = run("doctor --json");
  EXPECT_EQ(outcome.status, 0);
  const json gpu = json::parse(outcome.out)["cuda"]["cards"].at(0);
  EXPECT_EQ(gpu["works"], true);
  EXPECT_EQ(gpu["name"], Context().device_name());
  EXPECT_GE(gpu["shared_bytes_per_block"], 65536);
}

}  // namespace
}  // namespace damascene::test

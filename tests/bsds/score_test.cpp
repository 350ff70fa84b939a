#include <damascene/bsds.hpp>

#include <sstream>

#include <matio.h>
#include <nlohmann/json.hpp>

#include "bsds/result_files.hpp"
#include "io/map_files.hpp"
#include "tests/support/maps.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

namespace fs = std::filesystem;
using bsds::Scores;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

matvar_t* mat_matrix(const char* name, View<const float, 2> map) {
  std::vector<double> columns =
      values_of(View<const float, 2>(map.data(), {map.shape(1), map.shape(0)}, {1, map.shape(1)}));
  std::size_t sizes[] = {static_cast<std::size_t>(map.shape(0)),
                         static_cast<std::size_t>(map.shape(1))};
  return Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, 2, sizes, columns.data(), 0);
}

matvar_t* mat_cells(const char* name, std::vector<matvar_t*> cells) {
  std::size_t sizes[] = {1, cells.size()};
  return Mat_VarCreate(name, MAT_C_CELL, MAT_T_CELL, 2, sizes, cells.data(), 0);
}

void save_mat(const fs::path& path, matvar_t* variable,
              matio_compression compression = MAT_COMPRESSION_ZLIB) {
  create_directories(path.parent_path());
  mat_t* file = Mat_CreateVer(path.c_str(), nullptr, MAT_FT_MAT5);
  Mat_VarWrite(file, variable, compression);
  Mat_VarFree(variable);
  Mat_Close(file);
}

/// Returns labels that change after each of `columns`.
Array<float, 2> stripes(const std::vector<Index>& columns) {
  Array<float, 2> labels({20, 30});
  for (Index i = 0; i < labels.size(); ++i) {
    labels.data()[i] =
        1 + static_cast<float>(std::ranges::count_if(columns, [&](Index x) { return x < i % 30; }));
  }
  return labels;
}

matvar_t* mat_ground_truth() {
  const char* fields[] = {"Segmentation", "Boundaries"};
  std::size_t one[] = {1, 1};
  matvar_t* annotator = Mat_VarCreateStruct(nullptr, 2, one, fields, 2);
  Mat_VarSetStructFieldByName(annotator, fields[0], 0, mat_matrix(nullptr, stripes({10})));
  Mat_VarSetStructFieldByName(annotator, fields[1], 0, mat_matrix(nullptr, lines({{10, 1}})));
  return mat_cells("groundTruth", {annotator});
}

std::vector<double> numbers_in(const fs::path& path) {
  std::istringstream text(bytes_of(path));
  return {std::istream_iterator<double>(text), {}};
}

/// The truth is a line at column 10. The prediction has it at 0.6, and a false one at 0.2.
class Scoring : public testing::Test {
 protected:
  void SetUp() override {
    folder.write("truth/a.pgm", pgm_of(lines({{10, 1}})));
    folder.write("maps/a.pgm", pgm_of(prediction));
  }

  Scores score(const std::string& maps = "maps", const std::string& truth = "truth") const {
    return bsds::score(folder / maps, folder / truth, options);
  }

  static void expect_usual_curve(const Scores& scores) {
    std::vector<double> values;
    for (const bsds::CurvePoint& point : scores.curve)
      values.insert(values.end(), {point.recall, point.precision});
    EXPECT_THAT(values, ElementsAre(1, 0.5, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0));
    EXPECT_EQ(scores.ods.f, 1);
  }

  TemporaryFolder folder;
  Array<float, 2> prediction = lines({{10, 0.6F}, {20, 0.2F}});
  bsds::ScoreOptions options{.thresholds = 6};
};

TEST_F(Scoring, GivesTheSameForEveryFormat) {
  for (const MapFormat format : {MapFormat::pgm, MapFormat::png, MapFormat::png16, MapFormat::tiff,
                                 MapFormat::npy, MapFormat::mat}) {
    const std::string name = "format" + std::to_string(static_cast<int>(format));
    write_map(folder / name / (std::string("a") + detail::extension_of(format)), prediction,
              format);
    expect_usual_curve(score(name));
  }
  detail::write_pb(folder / "pb/a.pb", prediction);
  for (const char* litter :
       {"pb/Thumbs.db", "pb/.DS_Store", "pb/._a.pb", "truth/._a.pgm", "truth/Thumbs.db"})
    folder.write(litter, "x");
  detail::write_pb(folder / "2009/a.thin.pb", prediction);
  expect_usual_curve(score("2009"));
  expect_usual_curve(score("pb"));
  EXPECT_THAT(score("pb").warnings, IsEmpty());
  EXPECT_FALSE(score("pb").regions);
}

TEST_F(Scoring, GivesRegionScoresForHierarchiesInAnyFormatAndForLabelMaps) {
  save_mat(folder / "mat/a.mat", mat_ground_truth());
  const auto ucm2 = lines({{22, 0.6F}, {42, 0.2F}}, {41, 61});
  save_mat(folder / "ucm/a.mat", mat_matrix("ucm2", ucm2));
  write_map(folder / "png/a.png", ucm2, MapFormat::png16);
  for (const char* maps : {"ucm", "png"}) {
    const Scores scores = score(maps, "mat");
    expect_usual_curve(scores);
    ASSERT_TRUE(scores.regions);
    EXPECT_NEAR(scores.regions->covering.by_threshold[0], (11 + 10) / 30.0, 1e-12);
    EXPECT_THAT(
        (std::array{scores.regions->covering.ods, scores.regions->pri.ois, scores.regions->vi.ods}),
        ElementsAre(1, 1, 0));
  }
  save_mat(folder / "segs/a.mat", mat_cells("segs", {mat_matrix(nullptr, stripes({10, 20})),
                                                     mat_matrix(nullptr, stripes({10}))}));
  const Scores scores = score("segs", "mat");
  EXPECT_EQ(scores.options.thresholds, 2);
  EXPECT_EQ(scores.curve[0].precision, 0.5);
  EXPECT_EQ(scores.ods.threshold, 2);
  EXPECT_EQ(scores.regions->covering.ods_threshold, 2);
}

TEST_F(Scoring, TakesSeveralAnnotatorsByNumberOrByFolder) {
  for (const auto& [first, second] :
       {std::pair{"numbered/a_1.pgm", "numbered/a-2.PGM"}, {"nested/a/x.pgm", "nested/a/y.pgm"}}) {
    folder.write(first, pgm_of(lines({{10, 1}}), 1));
    folder.write(second, pgm_of(lines({{20, 1}, {25, 1}})));
    const Scores scores = score("maps", *fs::path(first).begin());
    EXPECT_DOUBLE_EQ(scores.curve[0].recall, 2 / 3.0);
    EXPECT_EQ(scores.curve[0].precision, 1);
  }
  folder.write("truth/a_1.pgm", pgm_of(lines({})));
  EXPECT_ERROR(FileError, "may both be the ground truth of a", score());
  folder.write("maps/a_1.pgm", pgm_of(lines({})));
  EXPECT_EQ(score().images.size(), 2);
  EXPECT_ERROR(FileError, "numbered/a_1.pgm may be the ground truth of", score("maps", "numbered"));
}

TEST_F(Scoring, PassesOverAWordThatEndsAllTheGroundTruthsNames) {
  folder.write("maps/b.pgm", pgm_of(prediction));
  const std::string found = pgm_of(lines({{10, 1}})), blank = pgm_of(lines({}));
  for (const std::string word : {"_mask", "-gt", ".edges", "_gtFine_labelIds", "_1_mask"}) {
    const std::filesystem::path truth = "gt" + word;
    folder.write(truth / ("a" + word + ".pgm"), blank);
    folder.write(truth / ("b" + word + ".pgm"), found);
    const Scores scores = score("maps", truth);
    ASSERT_EQ(scores.images.size(), 2) << word;
    EXPECT_EQ(scores.images[0].best.f, 0) << word;
    EXPECT_EQ(scores.images[1].best.f, 1) << word;
  }
  folder.write("gt_mask/c_mask.pgm", found);
  EXPECT_ERROR(FileError, "no file named c.* for", score("maps", "gt_mask"));
  folder.write("gt-gt/a-depth.pgm", found);
  EXPECT_ERROR(FileError, "3 of 3 images are missing (a-depth, a-gt, b-gt)",
               score("maps", "gt-gt"));
  folder.write("joined/ab.pgm", found);
  EXPECT_ERROR(FileError, "no file named ab.* for", score("maps", "joined"));
  // If a whole stem names a prediction, no suffix is stripped from the ground truth's names.
  folder.write("maps/a.edges.pgm", pgm_of(prediction));
  EXPECT_ERROR(FileError, "no file named b.edges.* for", score("maps", "gt.edges"));
}

TEST_F(Scoring, HonoursTheDistanceThinningAndInversion) {
  folder.write("shifted/a.pgm", pgm_of(lines({{12, 1}})));
  EXPECT_EQ(score("shifted").ods.f, 0);
  options.max_distance = 0.056;  // The diagonal is 36.06.
  EXPECT_EQ(score("shifted").ods.f, 1);
  options = {.max_distance = 1.9, .max_distance_in_pixels = true};
  EXPECT_EQ(score("shifted").ods.f, 0);

  folder.write("thick/a.pgm", pgm_of(lines({{9, 0.5F}, {10, 0.5F}, {11, 0.5F}})));
  EXPECT_EQ(score("thick").ods.precision, 1);
  options.thin = false;
  EXPECT_DOUBLE_EQ(score("thick").ods.precision, 1 / 3.0);
  options.nms_distance = 1;
  EXPECT_EQ(score("thick").ods.precision, 1);
  EXPECT_THAT(score("thick").warnings, IsEmpty());

  std::transform(prediction.data(), prediction.data() + prediction.size(), prediction.data(),
                 [](float value) { return 1 - value; });
  folder.write("dark/a.pgm", pgm_of(prediction));
  options = {.thresholds = 6};
  expect_usual_curve(score("dark"));
  EXPECT_TRUE(score("dark").options.invert);
  options.predictions_as_stored = true;
  EXPECT_THAT(score("dark").warnings, ElementsAre(HasSubstr("with the option to invert")));
  options.invert = true;
  expect_usual_curve(score("dark"));
  EXPECT_THAT(score().warnings, ElementsAre(HasSubstr("drop it")));
}

TEST_F(Scoring, CallsThickMapsWithoutSuppressionCrisp) {
  folder.write("thick/a.pgm", pgm_of(lines({{9, 0.4F}, {10, 0.6F}, {11, 0.4F}, {20, 0.2F}})));
  EXPECT_TRUE(score("thick").is_crisp);
  EXPECT_THAT(score("thick").warnings, IsEmpty());
  EXPECT_FALSE(score().is_crisp);
  write_map(folder / "ucm/a.npy", lines({{20, 0.6F}, {22, 0.6F}}, {41, 61}), MapFormat::npy);
  EXPECT_FALSE(score("ucm").is_crisp);
  folder.write("truth/b.pgm", pgm_of(lines({{10, 1}})));
  folder.write("thick/b.pgm", pgm_of(prediction));
  EXPECT_THAT(score("thick").warnings,
              ElementsAre(AllOf(HasSubstr("1 of 2 images"), HasSubstr("the protocol is crisp"))));
  options.nms_distance = 1;
  EXPECT_FALSE(score("thick").is_crisp);
}

TEST_F(Scoring, GivesAllZeroMapsZero) {
  folder.write("zero/a.pgm", pgm_of(lines({})));
  for (const Scores& scores : {score("zero"), score("maps", "zero"), score("zero", "zero")}) {
    EXPECT_THAT(
        (std::array{scores.ods.f, scores.ois.f, scores.ap, scores.r50, scores.images[0].best.f}),
        testing::Each(0));
  }
}

TEST_F(Scoring, WarnsOfUnscoredFilesAndOfFaintMapsThatAreTakenAsStored) {
  options.predictions_as_stored = true;
  folder.write("maps/a.pgm", pgm_of(lines({{10, 1}}), 1));
  folder.write("maps/extra.pgm", pgm_of(prediction));
  EXPECT_THAT(score().warnings, ElementsAre(HasSubstr("extra.pgm, have no ground truth"),
                                            HasSubstr("lowest threshold")));
}

TEST_F(Scoring, SaysWhereLabelMapsAndStacksBelong) {
  folder.write("labels/a.pgm", pgm_of(stripes({10, 20}), 20));
  options.nms_distance = 1;
  EXPECT_ERROR(FileError, "do not apply to label maps", score("labels"));
  options.nms_distance = 0;
  EXPECT_EQ(std::pair(score("labels").ods.recall, score("labels").ods.precision),
            std::pair(1.0, 0.5));
  options.predictions_as_stored = true;
  EXPECT_THAT(score("labels").warnings,
              testing::Contains(HasSubstr("say that the predictions are labels")));
  save_mat(folder / "one/a.mat", mat_matrix("segs", stripes({10})));
  EXPECT_EQ(score("one").ods.f, 1);
  save_mat(folder / "scalars/a.mat", mat_cells("segs", {mat_matrix(nullptr, lines({}, {1, 1}))}));
  EXPECT_ERROR(FileError, "cell array", score("scalars"));
  detail::write_strengths({folder / "pages/a.tiff", MapFormat::tiff}, Array<float, 3>({2, 20, 30}),
                          true);
  EXPECT_ERROR(FileError, "several pages", score("pages"));
  EXPECT_ERROR(FileError, "several pages", score("maps", "pages"));
}

TEST_F(Scoring, NamesEveryFileThatIsMissingOrOfTheWrongSize) {
  for (const char* name : {"truth/b.pgm", "truth/c.pgm"}) folder.write(name, pgm_of(lines({})));
  EXPECT_ERROR(FileError, "truth/b.pgm; 2 of 3 images are missing (b, c)", score());
  options.subset = true;
  expect_usual_curve(score());
  EXPECT_EQ(score().images_left_out, 2);
  folder.write("maps/b.pgm", pgm_of(lines({}, {30, 20})));
  folder.write("maps/c.pgm", pgm_of(lines({}, {20, 31})));
  EXPECT_THAT([&] { score(); }, testing::ThrowsMessage<FileError>(testing::ContainsRegex(
                                    "maps/b.pgm: .*truth/b.pgm.*transposed.*maps/c.pgm: the map "
                                    "has 20 rows and 31 columns")));
  write_map(folder / "maps/a.npy", prediction, MapFormat::npy);
  EXPECT_ERROR(FileError, "both for the image a", score());
  folder.write("empty/Thumbs.db", "x");
  EXPECT_ERROR(FileError, "empty: the folder holds no predictions", score("empty"));
  EXPECT_ERROR(FileError, "empty: the folder holds no ground truth", score("maps", "empty"));
  EXPECT_ERROR(FileError, "gone: the folder cannot be read", score("maps", "gone"));
}

TEST_F(Scoring, RefusesBadValuesWithWhatItFound) {
  write_map(folder / "nan/a.npy", lines({{3, NAN}}), MapFormat::npy);
  write_map(folder / "logits/a.tiff", lines({{3, -2.5F}, {4, 7}}), MapFormat::tiff);
  folder.write("soft/a.pgm", pgm_of(lines({{3, 0.5F}, {4, 1}})));
  EXPECT_ERROR(FileError, "nan/a.npy: 20 of the map's values are NaN", score("nan"));
  EXPECT_ERROR(FileError, "from -2.5 to 7", score("logits"));
  EXPECT_ERROR(FileError, "soft/a.pgm: the picture has more than two values, and they change",
               score("maps", "soft"));
  save_mat(folder / "other/a.mat", mat_matrix("E", prediction));
  expect_usual_curve(score("other"));
  mat_t* file = Mat_Open((folder / "other/a.mat").c_str(), MAT_ACC_RDWR);
  matvar_t* second = mat_matrix("O", prediction);
  Mat_VarWrite(file, second, MAT_COMPRESSION_NONE);
  Mat_VarFree(second);
  Mat_Close(file);
  EXPECT_ERROR(FileError, "no ucm2, segs or map in the file, only E, O", score("other"));
  EXPECT_ERROR(FileError, "no groundTruth", score("maps", "other"));
}

TEST_F(Scoring, ReadsPlainMatricesInAMatFileAsPictures) {
  save_mat(folder / "named/a.mat", mat_matrix("groundTruth", lines({{10, 1}})));
  save_mat(folder / "labels/a.mat", mat_matrix("inst_map", stripes({10})));
  save_mat(folder / "cells/a.mat", mat_cells("groundTruth", {mat_matrix(nullptr, stripes({10})),
                                                             mat_matrix(nullptr, stripes({10}))}));
  for (const char* truth : {"named", "labels", "cells"}) expect_usual_curve(score("maps", truth));
  EXPECT_EQ(score("maps", "cells").images[0].annotators, 2);
}

TEST_F(Scoring, ReadsGroundTruthAsTrainingDoes) {
  const auto expect_the_line = [&](View<const float, 2> truth, std::optional<TruthKind> kind) {
    folder.write("truth/a.pgm", pgm_of(truth));
    options.truth = kind;
    Scores scores = score();
    expect_usual_curve(scores);
    return scores;
  };
  const Array<float, 2> nearly_white = lines({{10, 1}});
  nearly_white(3, 10) = 254 / 255.0F;
  EXPECT_THAT(expect_the_line(nearly_white, {}).warnings, IsEmpty());
  const Array<float, 2> dark({20, 30}), labels = stripes({10});
  for (Index i = 0; i < dark.size(); ++i) {
    dark.data()[i] = 1 - nearly_white.data()[i];
    labels.data()[i] /= 10;
  }
  expect_the_line(dark, TruthKind::boundaries);
  EXPECT_EQ(expect_the_line(dark, {}).truth_read_as, "dark lines");
  expect_the_line(labels, TruthKind::labels);
  EXPECT_EQ(expect_the_line(labels, {}).options.truth, TruthKind::labels);

  folder.write("truth/a.pgm", pgm_of(lines({{9, 1}, {10, 1}, {11, 1}})));
  EXPECT_EQ(score().ods.recall, 1);
  EXPECT_EQ(score().truth_read_as, "the middles of thick lines");
  options.truth = TruthKind::stored;
  EXPECT_DOUBLE_EQ(score().ods.recall, 1 / 3.0);
}

TEST_F(Scoring, GivesLabelImagesBothHalvesOfViAndTheRandError) {
  // The true regions have 200 and 400 pixels, and the prediction halves the second.
  const auto labels = [](const std::vector<Index>& columns, float first) {
    Array<float, 2> map = stripes(columns);
    for (float& value : std::span(map.data(), map.size())) value = (value - 1 + first) / 255;
    return pgm_of(map);
  };
  folder.write("truth/a.pgm", labels({9}, 1));
  folder.write("maps/a.pgm", labels({9, 19}, 0));
  options = {.truth = TruthKind::labels, .predictions_are_labels = true};
  const Scores scores = score();
  EXPECT_EQ(scores.ods.recall, 1);
  EXPECT_NEAR(scores.regions.value().vi_splits, 2 / 3.0, 1e-12);
  EXPECT_EQ(scores.regions.value().vi_merges, 0);
  EXPECT_NEAR(score("truth", "maps").regions.value().vi_merges, 2 / 3.0, 1e-12);
  constexpr double third = 200 * 199, rest = 400 * 399;
  EXPECT_NEAR(scores.regions.value().adapted_rand_error.ods, 1 - 6 * third / (4 * third + rest),
              1e-12);
  folder.write("truth/a.pgm", labels({9}, 0));
  EXPECT_NEAR(score().regions.value().adapted_rand_error.ods, 1 - 4 * third / (2 * third + rest),
              1e-12);
}

TEST_F(Scoring, RoundsToBytesAfterTheSuppressionOnRequest) {
  // The smoothing halves the line to 0.5005, which as a byte is 128 / 255 = 0.502.
  write_map(folder / "fine/a.npy", lines({{9, 0.001F}, {10, 1}, {11, 0.001F}}), MapFormat::npy);
  options = {.thresholds = 999, .nms_distance = 1};
  EXPECT_EQ(score("fine").curve[500].recall, 0);
  options.nms_bytes = true;
  EXPECT_GT(score("fine").curve[500].recall, 0);
  options.nms_distance = 0;
  EXPECT_ERROR(InvalidArgument, "nms_bytes", score("fine"));
}

TEST_F(Scoring, WarnsOfACurveThatIsOnePointOrEndsAtItsBest) {
  const auto warnings_for = [&](const std::map<Index, float>& columns) {
    folder.write("maps/a.pgm", pgm_of(lines(columns)));
    return score().warnings;
  };
  EXPECT_THAT(warnings_for({{10, 1}}), ElementsAre(HasSubstr("one point makes no curve")));
  EXPECT_THAT(warnings_for({{10, 1}, {20, 0.8F}}), ElementsAre(HasSubstr("is the last")));
  folder.write("truth/a.pgm", pgm_of(lines({{10, 1}, {20, 1}})));
  EXPECT_THAT(warnings_for({{10, 1}, {20, 0.2F}}), ElementsAre(HasSubstr("is the first")));
  folder.write("truth/b.pgm", pgm_of(lines({})));
  folder.write("maps/b.pgm", pgm_of(lines({})));
  EXPECT_THAT(score().warnings,
              ElementsAre(HasSubstr("without any boundary"), HasSubstr("is the first")));
}

TEST_F(Scoring, DrawsMatchedFalseAndMissedPixelsAtTheBestThreshold) {
  folder.write("truth/a.pgm", pgm_of(lines({{3, 1}, {10, 1}})));
  folder.write("maps/a.pgm", pgm_of(lines({{10, 0.6F}, {15, 0.6F}, {20, 0.2F}})));
  std::vector<int> reds;
  options.pictures = [&](const std::string& name, View<const std::uint8_t, 3> picture) {
    EXPECT_EQ(name, "a");
    for (const Index x : {3, 10, 15, 20}) reds.push_back(picture(7, x, 0));
  };
  score();
  EXPECT_THAT(reds, ElementsAre(86, 0, 213, 255));
}

TEST(RealPredictions, AreScoredAsUsersSaveThem) {
  NEEDS_DATA("rasters/scoring");
  const auto score = [](const char* name) {
    const fs::path folder = data_path("rasters/scoring") / name;
    return bsds::score(folder / "pred", folder / "gt");
  };
  EXPECT_EQ(score("mat-name").ods.f, 1);
  EXPECT_EQ(score("binary").ods.f, 1);
  EXPECT_THAT(score("binary").warnings, ElementsAre(HasSubstr("one point makes no curve")));
  EXPECT_GT(score("jpeg").ods.f, 0.9);
  EXPECT_THAT(score("jpeg").warnings, testing::Contains(HasSubstr("JPEG")));
}

TEST_F(Scoring, NeverScoresACutOffMatFile) {
  for (const matio_compression compression : {MAT_COMPRESSION_ZLIB, MAT_COMPRESSION_NONE}) {
    save_mat(folder / "whole.mat", mat_ground_truth(), compression);
    const std::string whole = bytes_of(folder / "whole.mat");
    // A compressed file's last bytes are a checksum, without which it still reads right.
    for (std::size_t kept = 0; kept + 12 < whole.size(); kept += 1 + whole.size() / 90) {
      folder.write("cut/a.mat", whole.substr(0, kept));
      EXPECT_ERROR(FileError, "cut/a.mat: ", score("maps", "cut"))
          << kept << " of " << whole.size();
    }
  }
  folder.write("cut/a.mat", std::string(500, 'x'));
  EXPECT_ERROR(FileError, "no .mat file", score("cut"));
}

TEST_F(Scoring, WritesUsersNamesAsTextAndLeavesNothingOfAnEarlierRun) {
  const std::string name = "=1+1,\"x\"";
  save_mat(folder / "mat" / (name + ".mat"), mat_ground_truth());
  write_map(folder / "ucm" / (name + ".png"), lines({{22, 0.6F}}, {41, 61}), MapFormat::png);
  const fs::path out = folder / "<run> & \x01\xff";
  bsds::write_results(out, score("ucm", "mat"));
  EXPECT_THAT(bytes_of(out / "per_image.csv"),
              HasSubstr("\n\"'=1+1,\"\"x\"\"\",1,0.142857,1,1,1,"));
  EXPECT_THAT(bytes_of(out / "pr.svg"), HasSubstr("[F = 1.000] &lt;run&gt; &amp;  \uFFFD</text>"));
  EXPECT_EQ(bytes_of(out / "eval_cover.txt"), "  0.142857          1          1          1\n");

  bsds::write_result_files(out, files_of(score(), {{"predictions", "maps"}}));
  EXPECT_EQ(std::distance(fs::directory_iterator(out), {}), 7);
  const auto result = nlohmann::json::parse(bytes_of(out / "result.json"));
  EXPECT_EQ(result["images"], 1);
  EXPECT_EQ(result["settings"]["thresholds"], 6);
  EXPECT_EQ(result["settings"]["predictions"], "maps");
  EXPECT_EQ(bsds::read_results(out).at(0).scores.curve[0].precision, 0.5);
}

TEST(OfficialFixtures, AreReproduced) {
  NEEDS_DATA("bsds-bench");
  const fs::path fixtures = data_path("bsds-bench");
  int files = 0;
  for (const auto& [test, input] : {std::pair{"test_1", "ucm2"},
                                    {"test_2", "png"},
                                    {"test_3", "segs"},
                                    {"test_4", "segs"},
                                    {"test_5", "segs"}}) {
    const TemporaryFolder out;
    write_results(out.path(),
                  bsds::score(fixtures / input, fixtures / "groundTruth", {.thresholds = 5}));
    for (const fs::directory_entry& expected : fs::directory_iterator(fixtures / test)) {
      const std::string name = expected.path().filename();
      SCOPED_TRACE(expected.path());
      EXPECT_EQ(bytes_of(out / name).size(), bytes_of(expected).size());
      ++files;
      // The official matcher loses a few pairs at random, so the protocol bounds only the totals.
      if (name == "eval_bdry_img.txt" || name == "eval_bdry_thr.txt") continue;
      EXPECT_LE(max_difference(numbers_in(out / name), numbers_in(expected)),
                name == "eval_bdry.txt" ? 0.001 : 0.0000100001);
    }
  }
  EXPECT_EQ(files, 27);
}

TEST(OfficialFixtures, GiveTheSameWithAnyNumberOfThreads) {
  NEEDS_DATA("bsds-bench");
  const auto score_with = [](int threads) {
    const Scores scores = bsds::score(data_path("bsds-bench/png"),
                                      data_path("bsds-bench/groundTruth"), {.threads = threads});
    return std::array{scores.ods.f, scores.ois.f, scores.ap};
  };
  EXPECT_EQ(score_with(1), score_with(3));
}

TEST(Brind, IsScoredAsItIsStored) {
  NEEDS_DATA("BRIND");
  for (const char* split : {"BRIND/train", "BRIND/val"}) {
    const auto counts_with = [&](std::optional<TruthKind> kind) {
      std::vector<Index> counts;
      for (const bsds::ImageScores& image :
           bsds::score(data_path(split), data_path(split),
                       {.thresholds = 1, .max_distance = 0, .truth = kind})
               .images)
        counts.push_back(image.counts[0].truth);
      return counts;
    };
    EXPECT_EQ(counts_with({}), counts_with(TruthKind::stored));
  }
}

TEST(BerkeleysMaps, GetTheirKnownScoresOnVal) {
  NEEDS_DATA("berkeley-val");
  NEEDS_DATA("BSDS500/data/groundTruth/val");
  const Scores scores =
      bsds::score(data_path("berkeley-val"), data_path("BSDS500/data/groundTruth/val"));
  EXPECT_EQ(scores.images.size(), 100);
  EXPECT_LE(max_difference({scores.ods.f, scores.ois.f, scores.ap}, {0.7105, 0.7389, 0.7314}),
            0.001);
  EXPECT_THAT(scores.warnings, IsEmpty());
}

}  // namespace
}  // namespace damascene::test

#include <damascene/detector.hpp>
#include <damascene/io.hpp>
#include <damascene/training.hpp>

#include "bsds/inputs.hpp"
#include "detector/models.hpp"
#include "tests/support/maps.hpp"

namespace damascene::test {
namespace {

/// This suite holds three gray pictures of a box with their labels, as arrays and as files.
class Trainers : public OnBackend {
 protected:
  Trainers() {
    for (Index i = 0; i < 3; ++i) {
      const auto& image =
          images.emplace_back(random_array<std::uint8_t>(Shape<3>{30, 32, 1}, i, 20, 60));
      const auto& own = labels.emplace_back(Shape<2>{30, 32});
      for (Index y = 6 + i; y < 22; ++y) {
        std::fill_n(&image(y, 8, 0), 15 + i, 200);
        std::fill_n(&own(y, 8), 15 + i, 9);
      }
      arrays.push_back({image, {own}});
      const std::string name = std::to_string(i) + ".pgm";
      const View<const std::uint8_t, 2> plane(image.data(), own.shape());
      folder.write("images/" + name, pgm_of(detail::converted<float>(plane), 1));
      folder.write("truth/" + name, pgm_of(detail::converted<float>(own), 1));
    }
  }

  Trainer trainer_of(const TrainingSet& set, const TrainingOptions& options = {.steps = 2}) {
    return Trainer(set, options, {GetParam()});
  }

  TemporaryFolder folder;
  std::vector<Array<std::uint8_t, 3>> images;
  std::vector<Array<std::int32_t, 2>> labels;
  std::vector<LabelledImage> arrays;
};
INSTANTIATE_TEST_SUITE_P(, Trainers, testing::Values(Backend::cpu, Backend::cuda), backend_name);

TEST_P(Trainers, GiveTheSameModelFromArraysAsFromFiles) {
  const TrainingSet set(arrays);
  EXPECT_EQ(std::pair(set.size(), set.truth()), std::pair(Index{3}, TruthKind::labels));
  std::set<std::string> activities;
  const Trainer trainer = trainer_of(
      set, {.steps = 2,
            .progress = [&](const TrainingProgress& now) { activities.insert(now.activity); }});
  EXPECT_EQ(trainer.held_out_count(), 1);
  save_model(folder / "arrays.json", trainer.train());
  save_model(folder / "files.json",
             trainer_of(TrainingSet::from_folders({folder / "images", folder / "truth"})).train());
  EXPECT_TRUE(bytes_of(folder / "arrays.json") == bytes_of(folder / "files.json"));
  EXPECT_THAT(bytes_of(folder / "arrays.json").substr(0, 200),
              testing::HasSubstr(R"("truth":"labels")"));
  EXPECT_GT(trainer.score(load_model("reference")).thin.ods.f, 0.9);
  EXPECT_THAT(activities, testing::ElementsAre("calibrating", "global network", "local network",
                                               "reading", "scoring"));
}

TEST_P(Trainers, KeepTheThresholdAtWhichTheHeldOutRegionsScoreBest) {
  for (const TrainingOptions& options :
       {TrainingOptions{.steps = 2}, TrainingOptions{.steps = 2, .from = load_model("details")}}) {
    const Trainer trainer = trainer_of(TrainingSet(arrays), options);
    save_model(folder / "mine", trainer.train());
    const Model model = load_model(folder / "mine");
    const bsds::RegionMeasure quality =
        trainer.score(model).ucm.regions.value_or(bsds::RegionScores()).panoptic_quality;
    EXPECT_GT(quality.ods, 0.5);
    EXPECT_EQ(quality.by_threshold.at(std::lround(100 * model.threshold.value_or(0)) - 1),
              quality.ods);
  }
}

TEST_P(Trainers, KeepTheThresholdOfTheOdsForLines) {
  for (const Array<std::int32_t, 2>& own : labels) {
    const bsds::Lines lines = bsds::outlines_of(detail::converted<double>(own));
    std::copy_n(lines.data(), lines.size(), own.data());
  }
  const Trainer trainer =
      trainer_of(TrainingSet(arrays), {.steps = 2, .from = load_model("details")});
  const Model model = trainer.train();
  const bsds::Scores scores = trainer.score(model).ucm;
  EXPECT_FALSE(scores.regions);
  EXPECT_EQ(model.threshold, static_cast<float>(scores.ods.threshold));
}

TEST_P(Trainers, JudgeAMaskByItsConnectedParts) {
  for (std::size_t i = 0; i < images.size(); ++i) {
    for (Index y = 0; y < 30; ++y) {
      std::fill_n(&images[i](y, 0, 0), 32, 40);
      std::fill_n(&labels[i](y, 0), 32, 0);
      for (const Index x : {3, 19}) {
        std::fill_n(&images[i](y, x, 0), y > 8 && y < 20 ? 10 : 0, 200);
        std::fill_n(&labels[i](y, x), y > 8 && y < 20 ? 10 : 0, 255);
      }
    }
  }
  const bsds::Scores scores = trainer_of(TrainingSet(arrays)).score(load_model("details")).ucm;
  EXPECT_GT(scores.regions.value_or(bsds::RegionScores()).panoptic_quality.ods, 0.8);
}

TEST_P(Trainers, LearnTheSameWhateverMarksTheUnlabelledPixels) {
  const auto model_with = [&](std::int32_t value, const IgnoredLabels& ignore) {
    for (const Array<std::int32_t, 2>& own : labels) std::fill_n(own.data(), 10 * 32, value);
    const Trainer trainer =
        trainer_of(TrainingSet(arrays, {}, ignore), {.steps = 2, .from = load_model("details")});
    const Array<float, 2> map({30, 32});
    Detector({trainer.train()}, Context(GetParam())).detect(images[0], {.soft = map});
    return values_of(map);
  };
  const std::vector<double> expected = model_with(-1, {});
  EXPECT_EQ(model_with(255, {{255}}), expected);
  EXPECT_NE(model_with(255, {}), expected);
}

TEST_P(Trainers, FinishTheModelAsItIsWhenAskedToStop) {
  for (const std::optional<Model>& from : {std::optional<Model>(), {load_model("details")}}) {
    Index steps = 0;
    const auto count = [&](const TrainingProgress& now) {
      steps += std::string_view(now.activity).ends_with("network") ? 1 : 0;
    };
    const Trainer trainer =
        trainer_of(TrainingSet(arrays), {.steps = 1000, .progress = count, .from = from});
    const Model model = trainer.train([&] { return steps == 3; });
    EXPECT_THAT(
        detail::training_record(model),
        testing::AllOf(
            testing::HasSubstr(R"("steps":3,)"), testing::HasSubstr(R"("planned_steps":1000)"),
            testing::HasSubstr(from ? R"("keep_colours":true)" : R"("keep_colours":false)")));
    EXPECT_TRUE(model.threshold);
  }
}

TEST_P(Trainers, FineTuneOnlyPixelNetworksAndRepeatThemselves) {
  const TrainingSet set(arrays);
  for (const char* name : {"first", "second"})
    save_model(folder / name, trainer_of(set, {.steps = 3, .from = load_model("details")}).train());
  EXPECT_TRUE(bytes_of(folder / "first") == bytes_of(folder / "second"));
  EXPECT_THAT(detail::training_record(load_model(folder / "first")), testing::HasSubstr("BRIND"));
  for (const char* name : {"learned", "reference"}) {
    EXPECT_ERROR(InvalidArgument, "models of format 3 can be fine-tuned",
                 trainer_of(set, {.from = load_model(name)}));
  }
}

TEST_P(Trainers, StopWhenTheProgressThrows) {
  const auto stop = [](const TrainingProgress& now) {
    if (now.activity == std::string("local network")) throw Error("enough");
  };
  EXPECT_ERROR(Error, "enough",
               trainer_of(TrainingSet(arrays), {.steps = 100, .progress = stop}).train());
}

TEST_P(Trainers, NameEveryArrayThatCannotServe) {
  const TrainingSet sound(arrays);
  EXPECT_ERROR(InvalidArgument, "steps is 1", trainer_of(sound, {.steps = 1}));
  EXPECT_ERROR(InvalidArgument, "hold_out is 1", trainer_of(sound, {.hold_out = 1}));
  EXPECT_ERROR(InvalidArgument, "no image is held out",
               trainer_of(sound, {.hold_out = 0}).score(load_model("classic")));
  EXPECT_ERROR(InvalidArgument, "there are no images", TrainingSet(std::vector<LabelledImage>()));

  const auto bright = random_array(Shape<3>{30, 32, 3}, 1, 2, 3);
  arrays[0].image = bright;
  arrays[1].ground_truth.push_back(labels[1].slice(0, 0, 9));
  const Array<std::uint8_t, 2> mask({3, 3});
  arrays[2].mask = mask;
  for (const char* words :
       {"image 0: the pixel at row 0, column 0 is NaN or outside",
        "ground truth 1 of image 1: an annotation is 32x9", "image 2: the mask has another size"})
    EXPECT_ERROR(InvalidArgument, words, trainer_of(TrainingSet(arrays, TruthKind::labels)));
  arrays[2].ground_truth.clear();
  EXPECT_ERROR(InvalidArgument, "image 2: it has no ground truth", TrainingSet(arrays));
}

}  // namespace
}  // namespace damascene::test

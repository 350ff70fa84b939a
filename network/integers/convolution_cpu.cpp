// A task of a convolution in integers fills its panels once, and then takes one block of outputs
// after another through the products and their finish.
#include "finish_cpu.hpp"

namespace damascene::detail::cpu {
namespace {

struct Job {
  ConvolutionProblem problem;
  const IntegerFormat& format;
  IntegerPacking layer;
  IntegerTasks tasks;
  const Word* packed;
};

template <class Unit, bool Vnni>
class IntegerTask {
 public:
  IntegerTask(const Job& job, Index run, Word* scratch)
      : job_(job),
        run_(run),
        panels_(scratch),
        products_(scratch + job.tasks.matrices * job.tasks.matrix_words()) {}

  void compute(Index part) const {
    const auto& [problem, format, layer, tasks, packed] = job_;
    tasks.for_each_stretch(run_, [&](const Stretch& at) { fill_panels(at); });
    for (Index block = part * layer.blocks / tasks.parts;
         block < (part + 1) * layer.blocks / tasks.parts; ++block) {
      const Word* biases = packed + block * layer.words_per_block();
      const int pair = static_cast<int>(block) * line_words;
      multiply(biases + block_words);
      if (layer.is_narrow) {
        finish<Ending::narrow>(biases, pair);
      } else if (problem.residual.data == nullptr) {
        finish<Ending::plain>(biases, pair);
      } else if (problem.upsamples) {
        finish<Ending::upsampled_residual>(biases, pair);
      } else {
        finish<Ending::residual>(biases, pair);
      }
    }
  }

 private:
  static constexpr int lanes = Unit::lanes;

  void fill_panels(const Stretch& at) const {
    if (!job_.layer.floats.uses_winograd)
      return gather_inputs<lanes>(job_.problem, job_.layer, at, panels_);
    transform_inputs<lanes>(job_.problem.input, job_.format.reads_unsigned, at,
                            job_.tasks.matrix_words(), panels_);
  }

  void multiply(const Word* weights) const {
    const IntegerTasks& tasks = job_.tasks;
    const int depth = tasks.depth, count = tasks.items_of(run_);
    const Index weight_words = Index{depth} * block_words;
    for (int matrix = 0; matrix < tasks.matrices; ++matrix, weights += weight_words) {
      for (int item = 0; item < count; item += items_per_panel) {
        const Word* panel = panels_ + matrix * tasks.matrix_words() + Index{item} * depth;
        Word* products = products_ + matrix * tasks.product_words() + Index{item} * block_words;
        // Two panels in a row fetch the next matrix's weights between them.
        const Word* ahead = weights + weight_words + item / items_per_panel % 2 * weight_words / 2;
        if (job_.layer.is_narrow) {
          multiply_panel<Unit, Vnni, 1>(panel, weights, depth, products, ahead);
          continue;
        }
        for (int lane = 0; lane < line_words; lane += lanes)
          multiply_panel<Unit, Vnni, 2>(panel, weights + lane, depth, products + lane, ahead);
      }
    }
  }

  template <Ending Kind>
  void finish(const Word* biases, int pair) const {
    const int end = job_.problem.output.type == DataType::float32 ? 1 : line_words;
    for (int lane = 0; lane < end; lane += lanes) {
      const Finish<lanes, Vnni, Kind> write(job_.problem, job_.format, biases + lane, pair + lane);
      job_.tasks.for_each_stretch(run_, [&](const Stretch& at) {
        const Word* products = products_ + Index{at.item} * block_words + lane;
        if (job_.layer.floats.uses_winograd)
          return write.blocks(at, products, job_.tasks.product_words());
        write.pixels(at, products);
      });
    }
  }

  const Job& job_;
  Index run_;
  Word* panels_;
  Word* products_;
};

/// Neighbouring tasks have the same part, so that a thread reads only its own weights.
template <bool Vnni>
void run_task(const Job& job, Index index, void* scratch) {
  vectorised([&]<class Unit>(Unit) {
    if constexpr (!Vnni || Unit::lanes > BaselineUnit::lanes) {
      IntegerTask<Unit, Vnni>(job, index % job.tasks.runs, static_cast<Word*>(scratch))
          .compute(index / job.tasks.runs);
    }
  });
}

}  // namespace

Index integer_convolution_bytes(const Context& context, const ConvolutionProblem& problem) {
  const IntegerTasks tasks(context, IntegerPacking(problem), problem.output);
  return scratch_bytes(context, tasks.runs * tasks.parts, tasks.scratch_bytes());
}

void convolve_integers(const Call& call, const ConvolutionProblem& problem,
                       const IntegerFormat& format) {
  const IntegerPacking layer(problem);
  const IntegerTasks tasks(call.context, layer, problem.output);
  const Job job{problem, format, layer, tasks, layer.packed(call, format)};
  parallel_with_scratch(
      call.context, tasks.runs * tasks.parts, tasks.scratch_bytes(),
      std::bind_front(has_vnni() ? run_task<true> : run_task<false>, std::cref(job)));
}

}  // namespace damascene::detail::cpu

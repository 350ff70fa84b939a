#include "page_stacks.hpp"

#include "interrupts.hpp"

namespace damascene::cli {

void PageStacks::add(const Job& job, const std::vector<StackPage>& pages) {
  job.result->write([&] {
    for (const StackPage& page : pages) {
      std::unique_ptr<detail::PageWriter>& writer = writers_[page.file.path];
      const auto add_samples = [&]<class T>(const Array<T, 2>& samples) {
        if (!writer) {
          writer = detail::page_writer(page.file,
                                       {job.pages, samples.shape(), std::is_integral_v<T>, true});
          remove_on_interrupt(writer->temporary());
        }
        writer->add(View<const T, 2>(samples), page.file.mask);
      };
      std::visit(add_samples, page.samples);
      if (job.page == job.pages) writer->finish();
    }
  });
  if (job.page == job.pages) clear();
}

}  // namespace damascene::cli

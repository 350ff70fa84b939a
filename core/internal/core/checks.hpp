// Each of these checks throws an InvalidArgument that names the stage and the argument.
#pragma once
#include <span>
#include <string>
#include <string_view>

#include <damascene/context.hpp>
#include <damascene/view.hpp>

namespace damascene::detail {

void require(bool condition, std::string_view stage, std::string_view cause);
/// Requires `value` to lie in [lowest, highest], which NaN does not.
void require_range(std::string_view stage, std::string_view name, double value, double lowest,
                   double highest);
/// Returns the place of `name` among the `choices` for `what`, such as "the format".
std::size_t require_choice(std::string_view what, std::string_view name,
                           std::span<const std::string> choices);
void require_shape(std::string_view stage, std::string_view name, std::span<const Index> shape,
                   std::span<const Index> expected);
void require_memory(const Context& context, std::string_view stage, std::string_view name,
                    const void* data, Memory memory, std::span<const Index> shape);
void require_host_memory(std::string_view stage, std::string_view name, const void* data,
                         Memory memory);

/// Requires that the view is not empty and lies in the context's memory.
template <class T, std::size_t Rank>
void require_view(const Context& context, std::string_view stage, std::string_view name,
                  const View<T, Rank>& view) {
  require_memory(context, stage, name, view.data(), view.memory(), view.shape());
}

template <class T, std::size_t Rank>
void require_view(const Context& context, std::string_view stage, std::string_view name,
                  const View<T, Rank>& view, const Shape<Rank>& expected) {
  require_shape(stage, name, view.shape(), expected);
  require_view(context, stage, name, view);
}

template <class T, std::size_t Rank>
void require_host_view(std::string_view stage, std::string_view name, const View<T, Rank>& view,
                       const Shape<Rank>& expected) {
  require_shape(stage, name, view.shape(), expected);
  require_host_memory(stage, name, view.data(), view.memory());
}

}  // namespace damascene::detail

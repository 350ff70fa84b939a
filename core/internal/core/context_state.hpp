#pragma once
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <typeindex>
#include <vector>

#include <damascene/array.hpp>
#include <damascene/context.hpp>

#include "core/executor.hpp"
#include "core/portable.hpp"

/// Calls `cuda::function` or `cpu::function`, whichever suits the context. A build without CUDA
/// need not define `cuda::function`.
#define DAMASCENE_DISPATCH(function, context, ...)                        \
  [&] {                                                                   \
    if constexpr (::damascene::detail::with_cuda) {                       \
      if ((context).backend() == ::damascene::Backend::cuda) {            \
        return ::damascene::detail::cuda::function(context, __VA_ARGS__); \
      }                                                                   \
    }                                                                     \
    return ::damascene::detail::cpu::function(context, __VA_ARGS__);      \
  }()

namespace damascene::detail {

class ContextState {
 public:
  Backend backend = Backend::cpu;
  int threads = 1;
  std::string fallback_reason;
  std::shared_ptr<Executor> executor;
  std::map<std::type_index, std::shared_ptr<void>> resources;
  /// A caller's CUDA graph may read these, so they stay even if the resources are dropped.
  std::set<std::shared_ptr<void>> kept_for_graphs;
};

inline Executor& executor_of(Context& context) {
  return *context.state().executor;
}

/// Returns the context's only `T`, which is made from the context on first use. Modules cache their
/// tables and library handles this way.
template <class T>
T& resource(Context& context) {
  std::shared_ptr<void>& slot = context.state().resources[typeid(T)];
  if (!slot) slot = std::make_shared<T>(context);
  return *static_cast<T*>(slot.get());
}

/// Returns the context's `T` for `key`, made from the context and the key. The reference lasts
/// until the next call for the same `T`, which may drop all entries to keep the cache small.
template <class T, class Key>
T& resource(Context& context, const Key& key) {
  struct Cache {
    explicit Cache(Context& /*context*/) {}
    std::map<Key, T> entries;
  };
  constexpr std::size_t capacity = 16;
  auto& entries = resource<Cache>(context).entries;
  if (entries.size() >= capacity && !entries.contains(key)) entries.clear();
  return entries.try_emplace(key, context, key).first->second;
}

template <class T, std::size_t Rank>
void fill_bytes(Context& context, const View<T, Rank>& contiguous, unsigned char byte) {
  executor_of(context).fill(contiguous.data(), byte, contiguous.size() * sizeof(T));
}

template <class T, std::size_t Rank>
Array<T, Rank> zeros(Context& context, const Shape<Rank>& shape) {
  Array<T, Rank> result(context, shape);
  fill_bytes(context, result, 0);
  return result;
}

template <class T>
Array<T, 1> upload_vector(Context& context, const std::vector<T>& values) {
  return upload(context, View<const T, 1>(values.data(), {static_cast<Index>(values.size())}));
}

/// Waits for the device, and returns `source`'s elements in row order.
template <class T, std::size_t Rank>
std::vector<std::remove_const_t<T>> download_vector(Context& context, const View<T, Rank>& source) {
  std::vector<std::remove_const_t<T>> values(source.size());
  copy(context, source, View<std::remove_const_t<T>, Rank>(values.data(), source.shape()));
  return values;
}

/// Does the same for several contiguous views in the context's memory, with one wait for all.
/// `meanwhile` may queue more work, but must fetch nothing.
template <class... T, std::size_t... Rank>
std::tuple<std::vector<T>...> download_vectors(Context& context,
                                               const std::function<void()>& meanwhile,
                                               const View<T, Rank>&... sources) {
  std::tuple<std::vector<T>...> values{std::vector<T>(sources.size())...};
  std::apply(
      [&](std::vector<T>&... each) {
        const Executor::Transfer all[] = {
            {sources.data(), each.data(), each.size() * sizeof(T)}...};
        executor_of(context).fetch(all, meanwhile);
      },
      values);
  return values;
}

/// Copies a view in host memory, with any strides, and converts its elements to `T`.
template <class T, class Source>
Array<T, 2> converted(const View<Source, 2>& source) {
  Array<T, 2> result(source.shape());
  for (Index y = 0; y < source.shape(0); ++y) {
    for (Index x = 0; x < source.shape(1); ++x) result(y, x) = static_cast<T>(source(y, x));
  }
  return result;
}

/// Returns `view` with a new first axis of size 1.
template <class T, std::size_t Rank>
constexpr View<T, Rank + 1> as_stack(const View<T, Rank>& view) {
  Shape<Rank + 1> shape{1};
  Shape<Rank + 1> strides{0};
  for (std::size_t axis = 0; axis < Rank; ++axis) {
    shape[axis + 1] = view.shape(axis);
    strides[axis + 1] = view.stride(axis);
  }
  return {view.data(), shape, strides, view.memory()};
}

}  // namespace damascene::detail

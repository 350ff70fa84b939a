// A step of a recurrence on the coarse graph takes less time than a grid barrier. So each block
// keeps a band of nodes, and the nodes around it, on the chip, and waits only for the values that
// it needs. Their lowest bit says which step they are from, so they need no flag and no fence.
#pragma once
#include <cooperative_groups.h>

#include "core/launch.cuh"
#include "plans.hpp"
#include "quad.cuh"

namespace damascene::detail::cuda {

/// A `Band` is one block's nodes for some of the columns. A thread has one node.
class Band {
 public:
  __device__ Band(const Recurrence& recurrence, const BandLayout& layout, int first_node, int nodes,
                  int first_column)
      : recurrence_(recurrence),
        layout_(layout),
        first_column_(first_column),
        first_node_(first_node),
        nodes_(nodes),
        window_start_(first_node + nodes / 2 - layout.window / 2) {}

  /// Loads the rows and x, and returns whether they fit. All threads must call it.
  __device__ bool load(const SparseView& matrix) {
    if (nodes_ > blockDim.x) return false;
    for (int i = threadIdx.x; i < layout_.window; i += blockDim.x) is_needed()[i] = 0;
    if (threadIdx.x == 0) halo_count() = spill_count() = 0;
    __syncthreads();
    if (__syncthreads_and(!has_node() || load_row(matrix)) == 0) return false;
    for (int place = threadIdx.x; place < layout_.window; place += blockDim.x) {
      if (is_needed()[place] == 0 || within(place + window_start_ - first_node_, nodes_)) continue;
      halo()[atomicAdd(&halo_count(), 1)] = place;
      for (int quad = 0; quad < quads; ++quad)
        window(0, quad)[place] = Quad::load(in_block(0, place, quad));
    }
    DAMASCENE_UNROLL
    for (int quad = 0; quad < quads && has_node(); ++quad) {
      const float* x = in_block(0, own_place(), quad);
      own_[quad] = window(0, quad)[own_place()] = Quad::load(x);
      if (recurrence_.factors[0].before != 0)
        before_[quad] = Quad::load(in_block(1, own_place(), quad));
      if (recurrence_.source != nullptr)
        source_[quad] = Quad::load(recurrence_.source + (x - recurrence_.blocks[0]));
    }
    return true;
  }

  /// Every block must have loaded before any calls this.
  __device__ void run() {
    DAMASCENE_UNROLL
    for (int i = 0; i < 2 * quads && has_node(); ++i)
      Quad::store(in_block(i % 2, own_place(), i / 2), tagged(own_[i / 2], 0));
    cooperative_groups::this_grid().sync();
    const int halo_quads = halo_count() * quads;
    for (int step = 0;; ++step) {
      // A block cannot get two steps ahead of those that it links to, so one bit is enough.
      const int next = (step + 1) % 2;
      const unsigned tag = (step / 2 + 1) % 2;
      DAMASCENE_UNROLL
      for (int quad = 0; quad < quads && has_node(); ++quad) {
        take_step(step, quad);
        send(in_block(next, own_place(), quad), tagged(own_[quad], tag));
        window(next, quad)[own_place()] = own_[quad];
      }
      if (step + 1 == recurrence_.steps) return;
      // The last threads are the likeliest to have no node.
      for (int i = blockDim.x - 1 - threadIdx.x; i < halo_quads; i += blockDim.x) {
        const int place = halo()[i / quads], quad = i % quads;
        window(next, quad)[place] = receive(in_block(next, place, quad), tag);
      }
      __syncthreads();
    }
  }

 private:
  static constexpr int kept = BandLayout::links_in_registers, quads = BandLayout::quads;

  __device__ bool load_row(const SparseView& matrix) {
    const SparseRow row = matrix.rows[first_node_ + threadIdx.x];
    links_ = row.count;
    bool fits = true;
    const auto link_at = [&](int i) {
      if (i >= links_) return SparseEntry{own_place() * int{sizeof(Quad)}, 0};
      const SparseEntry link = matrix.entries[row.first + i];
      const int place = link.node - window_start_;
      fits &= within(place, layout_.window);
      if (fits) atomicExch(&is_needed()[place], 1);
      return SparseEntry{place * int{sizeof(Quad)}, link.weight};
    };
    DAMASCENE_UNROLL
    for (int i = 0; i < kept; ++i) {
      const SparseEntry link = link_at(i);
      weights_[i] = link.weight;
      offsets_[i / 2] |= static_cast<unsigned>(link.node) << 16 * (i % 2);
    }
    if (links_ <= kept) return fits;
    first_spilled_ = atomicAdd(&spill_count(), links_ - kept);
    if (first_spilled_ + links_ - kept > layout_.spilled_links) return false;
    for (int i = kept; i < links_; ++i) spilled()[first_spilled_ + i - kept] = link_at(i);
    return fits;
  }

  static __device__ Quad tagged(Quad quad, unsigned tag) {
    for (float& value : quad.values) value = __uint_as_float((__float_as_uint(value) & ~1U) | tag);
    return quad;
  }

  static __device__ void send(float* address, const Quad& quad) {
    asm volatile("st.volatile.global.v4.f32 [%0], {%1,%2,%3,%4};" ::"l"(address),
                 "f"(quad.values[0]), "f"(quad.values[1]), "f"(quad.values[2]), "f"(quad.values[3])
                 : "memory");
  }

  static __device__ Quad receive(const float* address, unsigned tag) {
    Quad quad;
    for (unsigned stale = 1; (stale & 1) != 0;) {
      asm volatile("ld.volatile.global.v4.f32 {%0,%1,%2,%3}, [%4];"
                   : "=f"(quad.values[0]), "=f"(quad.values[1]), "=f"(quad.values[2]),
                     "=f"(quad.values[3])
                   : "l"(address)
                   : "memory");
      stale = 0;
      for (const float value : quad.values) stale |= __float_as_uint(value) ^ tag;
    }
    return tagged(quad, 0);
  }

  __device__ void take_step(int step, int quad) {
    // A node in a smooth part of the image has this many links.
    constexpr int usual_links = 9, batch = 3;
    const int x = layout_.window_at(step % 2, quad);
    Quad sum{};
    DAMASCENE_UNROLL
    for (int i = 0; i < kept; ++i) {
      if (i >= usual_links && i % batch == 0 && i >= links_) break;
      sum = sum + weights_[i] * *shared_at<Quad>(x + (offsets_[i / 2] >> 16 * (i % 2) & 0xffff));
    }
#pragma unroll 3
    for (int i = kept; i < links_; ++i) {
      const SparseEntry link = spilled()[first_spilled_ + i - kept];
      sum = sum + link.weight * *shared_at<Quad>(x + link.node);
    }
    const Recurrence::Factors& now = recurrence_.factors[step];
    const Quad result = now.a * (own_[quad] - sum) + now.x * own_[quad] +
                        now.before * before_[quad] + now.source * source_[quad];
    before_[quad] = own_[quad];
    own_[quad] = tagged(result, 0);
  }

  __device__ float* in_block(int block, int place, int quad) const {
    return recurrence_.blocks[block] + (window_start_ + place) * recurrence_.width + first_column_ +
           quad * quad_floats;
  }
  __device__ bool has_node() const {
    return threadIdx.x < nodes_;
  }
  __device__ int own_place() const {
    return first_node_ - window_start_ + threadIdx.x;
  }
  __device__ Quad* window(int which, int quad) const {
    return shared_at<Quad>(layout_.window_at(which, quad));
  }
  /// The second window is free until the first step.
  __device__ int* is_needed() const {
    return shared_at<int>(layout_.window_at(1, 0));
  }
  /// A link's node is here a byte offset into a window.
  __device__ SparseEntry* spilled() const {
    return shared_at<SparseEntry>(layout_.spilled_at());
  }
  __device__ int* halo() const {
    return shared_at<int>(layout_.halo_at());
  }
  __device__ int& halo_count() const {
    return halo()[layout_.window];
  }
  __device__ int& spill_count() const {
    return halo()[layout_.window + 1];
  }

  const Recurrence& recurrence_;
  const BandLayout& layout_;
  int first_column_, first_node_, nodes_, window_start_;
  int links_ = 0, first_spilled_ = 0;
  float weights_[kept] = {};
  unsigned offsets_[kept / 2] = {};  ///< Each word holds two.
  Quad own_[quads] = {}, before_[quads] = {}, source_[quads] = {};
};

}  // namespace damascene::detail::cuda

// A thread block diagonalises a small symmetric matrix by Jacobi's method. Each round rotates all
// pairs of neighbouring columns at once, and then moves the columns on as in a tournament (Brent
// and Luk). So a thread reads and writes the same places in every round.
//
// A `Team` has `seats(count, make)`, which gives each of `count` threads what `make(thread)`
// returns, and `with(seats, body)`, which ends when all have called `body(seat)`.
#pragma once
#include "core/atomics.hpp"

namespace damascene::detail {

class Jacobi {
 public:
  static constexpr int max_order = 48, max_pairs = max_order / 2;
  static constexpr int max_blocks = max_pairs * (max_pairs + 1) / 2;
  static constexpr int max_threads = round_up(max_blocks, 32) + max_pairs * max_order / 4;

  /// `row` is at most `column`. Before the run this is the matrix, and afterwards its diagonal
  /// form.
  DAMASCENE_PORTABLE float& upper(int row, int column) {
    return entries_[0][place_of(row, column)];
  }
  /// Before the run this must be the identity, in all rows up to a multiple of four.
  DAMASCENE_PORTABLE float& vector(int row, int column) {
    return vectors_[0][column][row / 4].values[row % 4];
  }

  /// The order is twice `pairs`, and at least 4. The method converges quadratically, so the last
  /// sweep is one that met no entry above `settled` times the mean of its two diagonal ones.
  template <class Team>
  DAMASCENE_PORTABLE void run(const Team& team, int pairs, float settled) {
    constexpr unsigned max_sweeps = 12;
    const int blocks = pairs * (pairs + 1) / 2, quads = divide_up(pairs, 2);
    const int first_of_vectors = round_up(blocks, 32), rounds = 2 * pairs - 1;
    const auto seats = team.seats(first_of_vectors + pairs * quads, [&](int thread) {
      if (thread == 0) busy_[0] = busy_[1] = 0;
      if (thread < blocks) return block_seat(thread, pairs);
      const int pair = (thread - first_of_vectors) / quads,
                quad = (thread - first_of_vectors) % quads;
      if (thread < first_of_vectors) return Seat{Seat::idle};
      return Seat{
          Seat::of_vectors,
          2 * pair * pitch + quad,
          0,
          pair,
          {moved(2 * pair, pairs) * pitch + quad, moved(2 * pair + 1, pairs) * pitch + quad}};
    });
    int now = 0;
    for (unsigned sweep = 1; sweep <= max_sweeps; ++sweep) {
      for (int round = 0; round < rounds; ++round, now = 1 - now)
        team.with(seats, [&](const Seat& seat) { rotate(seat, now, sweep, settled); });
      if (busy_[sweep % 2] != sweep) break;
    }
    if (now == 0) return;
    team.with(seats, [&](const Seat& seat) {
      for (int i = 0; i < 4 && seat.kind == Seat::of_matrix; ++i)
        entries_[0][i * max_blocks + seat.own] = entries_[1][i * max_blocks + seat.own];
      if (seat.kind != Seat::of_vectors) return;
      for (const int at : {seat.own, seat.own + pitch})
        (&vectors_[0][0][0])[at] = (&vectors_[1][0][0])[at];
    });
  }

 private:
  /// A `Four` is a 2x2 block in row order, or four rows of a vector.
  struct alignas(16) Four {
    float values[4];
  };
  static constexpr int pitch = max_order / 4 + 1;

  struct Seat {
    enum Kind { idle, of_matrix, of_vectors } kind;
    int own;
    int down, across;  ///< These blocks on the diagonal give the rotations of its rows and columns.
    int targets[4];
  };

  struct Rotation {
    float cos, sin;

    DAMASCENE_PORTABLE explicit Rotation(const Four& diagonal) {
      const float gap = diagonal.values[3] - diagonal.values[0], link = diagonal.values[1];
      const float square = gap * gap + 4 * link * link;
      const float inverse = reciprocal_root(square),
                  cos_squared = 0.5F + 0.5F * fabsf(gap) * inverse;
      const float over_cos = reciprocal_root(cos_squared);
      cos = square > 1e-30F ? cos_squared * over_cos : 1.0F;
      sin = square > 1e-30F ? link * copysignf(inverse, gap) * over_cos : 0.0F;
    }
    DAMASCENE_PORTABLE void turn(float& first, float& second) const {
      const float old = first;
      first = cos * old - sin * second;
      second = sin * old + cos * second;
    }
  };

  static DAMASCENE_PORTABLE float reciprocal_root(float value) {
#ifdef __CUDA_ARCH__
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
#else
    return 1 / sqrtf(value);
#endif
  }

  static constexpr int place_of(int row, int column) {
    const int distance = column / 2 - row / 2;
    const int block = distance * max_pairs - distance * (distance - 1) / 2 + row / 2;
    return (row % 2 * 2 + column % 2) * max_blocks + block;
  }
  DAMASCENE_PORTABLE Four block_at(int now, int block) const {
    const float* first = entries_[now] + block;
    return {{first[0], first[max_blocks], first[2 * max_blocks], first[3 * max_blocks]}};
  }
  /// The first column stays, and the others go round in a circle.
  static constexpr int moved(int column, int pairs) {
    if (column < 2) return 2 * column;
    return column % 2 == 1 ? column - 2 : min(column + 2, 2 * pairs - 1);
  }

  static constexpr Seat block_seat(int thread, int pairs) {
    int down = thread, distance = 0;
    for (; down >= pairs - distance; ++distance) down -= pairs - distance;
    const int across = down + distance;
    Seat seat{Seat::of_matrix, place_of(2 * down, 2 * across), down, across};
    DAMASCENE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int row = moved(2 * down + i / 2, pairs), column = moved(2 * across + i % 2, pairs);
      // The entry below the diagonal is written where nothing reads it.
      seat.targets[i] = down == across && i == 2 ? 2 * max_blocks + seat.own
                                                 : place_of(min(row, column), max(row, column));
    }
    return seat;
  }

  DAMASCENE_PORTABLE void rotate(const Seat& seat, int now, unsigned sweep, float settled) {
    constexpr float least_value = 1e-6F;
    if (seat.kind == Seat::of_vectors) {
      const Rotation across(block_at(now, seat.across));
      const Four* source = &vectors_[now][0][0] + seat.own;
      Four first = source[0], second = source[pitch];
      DAMASCENE_UNROLL
      for (int i = 0; i < 4; ++i) across.turn(first.values[i], second.values[i]);
      (&vectors_[1 - now][0][0])[seat.targets[0]] = first;
      (&vectors_[1 - now][0][0])[seat.targets[1]] = second;
    } else if (seat.kind == Seat::of_matrix) {
      const Four above = block_at(now, seat.down), beside = block_at(now, seat.across);
      Four own = block_at(now, seat.own);
      float &a = own.values[0], &b = own.values[1], &c = own.values[2], &d = own.values[3];
      const bool is_diagonal = seat.down == seat.across;
      const bool is_busy =
          is_diagonal && b * b > settled * settled * max(a, least_value) * max(d, least_value);
      if (is_diagonal) c = b;
      const Rotation down(above), across(beside);
      across.turn(a, b);
      across.turn(c, d);
      down.turn(a, c);
      down.turn(b, d);
      DAMASCENE_UNROLL
      for (int i = 0; i < 4; ++i) entries_[1 - now][seat.targets[i]] = own.values[i];
      if (is_busy) atomic::raise(busy_[sweep % 2], sweep);
    }
  }

  /// Rounds read one copy and write the other. The entries are [place in the block][block], and the
  /// blocks go along the diagonals, so that neighbouring threads meet different banks.
  float entries_[2][4 * max_blocks];
  Four vectors_[2][max_order][pitch];
  /// A slow thread may still be reading the last sweep's.
  unsigned busy_[2];
};

}  // namespace damascene::detail

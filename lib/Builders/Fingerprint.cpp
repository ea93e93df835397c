#include "nn/Builders/Fingerprint.h"

#include "nn/Builders/Numeric.h"

using namespace mlir;

namespace nn {

namespace {

/// The algorithm's variables have no meaning to name them by.
class Fingerprint {
public:
  static Expr of(Expr keys, int64_t length) {
    Fingerprint hash(keys, length);
    return length <= 16   ? hash.ofShortKey()
           : length <= 64 ? hash.ofMediumKey()
                          : hash.ofLongKey();
  }

private:
  static constexpr uint64_t k0 = 0xc3a5c85c97cb3127, k1 = 0xb492b66fbe98f273,
                            k2 = 0x9ae16a3b2f90404f;
  using Pair = std::pair<Expr, Expr>;

  Fingerprint(Expr keys, int64_t length)
      : b(keys.getBuilder()), keys(keys), length(length),
        last(rankOf(keys) - 1), type(b.getIntegerType(64, /*isSigned=*/false)) {
  }

  Expr word(uint64_t bits) const {
    return {b, b.integers(type, {}, static_cast<int64_t>(bits))};
  }
  Expr fetch(int64_t offset, int64_t bytes = 8) const {
    Type element = b.getIntegerType(8 * bytes, /*isSigned=*/false);
    return Expr(b, reinterpret(b, keys.slice(last, offset, bytes), element))
        .as(type)
        .expand(last);
  }
  static Expr rotate(Expr x, double bits) {
    Expr low = x.apply<ShiftRightOp>(bits);
    return low.apply<OrOp>(x.apply<ShiftLeftOp>(64 - bits));
  }
  static Expr mix(Expr x) {
    return x.apply<XorOp>(x.apply<ShiftRightOp>(47.0));
  }
  static Expr join(Expr u, Expr v, Expr factor) {
    return mix(v.apply<XorOp>(mix(u.apply<XorOp>(v) * factor)) * factor) *
           factor;
  }

  Expr ofShortKey() const {
    Expr factor = word(k2 + 2 * length);
    if (length < 8) {
      Expr head = fetch(0, 4) * 8 + Dim(length);
      return join(head, fetch(length - 4, 4), factor);
    }
    Expr head = fetch(0) + word(k2), tail = fetch(length - 8);
    Expr first = rotate(tail, 37) * factor + head;
    return join(first, (rotate(head, 25) + tail) * factor, factor);
  }

  Expr ofMediumKey() const {
    Expr factor = word(k2 + 2 * length);
    auto stir = [&](Expr p, Expr q, Expr r, Expr s, Expr shift) -> Pair {
      return {rotate(p + q, 43) + rotate(r, 30) + s,
              p + rotate(q + shift, 18) + r};
    };
    Expr head = fetch(0) * word(length <= 32 ? k1 : k2), next = fetch(8);
    Expr tail = fetch(length - 8) * factor;
    auto [y, other] =
        stir(head, next, tail, fetch(length - 16) * word(k2), word(k2));
    Expr z = join(y, other, factor);
    if (length <= 32)
      return z;
    Expr e = fetch(16) * factor, f = fetch(24);
    Expr g = (y + fetch(length - 32)) * factor;
    auto [u, v] = stir(e, f, g, (z + fetch(length - 24)) * factor, head);
    return join(u, v, factor);
  }

  Pair absorb(int64_t offset, Expr p, Expr q) const {
    Expr first = p + fetch(offset), end = fetch(offset + 24);
    Expr sum = first + fetch(offset + 8) + fetch(offset + 16);
    return {sum + end, rotate(q + first + end, 21) + rotate(sum, 44) + first};
  }

  Expr ofLongKey() const {
    constexpr uint64_t seed = 81, start = seed * k1 + 113;
    Expr x = fetch(0) + word(seed * k2), y = word(start);
    Expr z = mix(word(start * k2 + 113)) * word(k2);
    Pair v{word(0), word(0)}, w = v;
    auto advance = [&](int64_t at, Expr factor, double weight) {
      x = rotate(x + y + v.first + fetch(at + 8), 37) * factor;
      y = rotate(y + v.second + fetch(at + 48), 42) * factor;
      x = x.apply<XorOp>(w.second.scaledBy(weight));
      y = y + v.first.scaledBy(weight) + fetch(at + 40);
      z = rotate(z + w.first, 33) * factor;
      v = absorb(at, v.second * factor, x + w.first);
      w = absorb(at + 32, z + w.second, y + fetch(at + 16));
      std::swap(x, z);
    };
    for (int64_t at = 0; at + 64 < length; at += 64)
      advance(at, word(k1), 1);
    Expr factor = (z & 0xff) * 2 + word(k1);
    w.first = w.first + Dim((length - 1) % 64);
    v.first = v.first + w.first;
    w.first = w.first + v.first;
    advance(length - 64, factor, 9);
    Expr u = join(v.first, w.first, factor) + mix(y) * word(k0) + z;
    return join(u, join(v.second, w.second, factor) + x, factor);
  }

  GraphBuilder &b;
  Expr keys;
  int64_t length, last;
  Type type;
};

} // namespace

Expr fingerprint64(Expr keys, int64_t length) {
  return Fingerprint::of(keys, length);
}

} // namespace nn

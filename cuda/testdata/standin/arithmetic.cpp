// The instructions that work on registers alone, as the PTX manual defines them.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "program.h"

using namespace standin;

namespace {

using u16 = uint16_t;
using u32 = uint32_t;
using s32 = int32_t;
using u64 = uint64_t;
using s64 = int64_t;

// A predicate is a register that holds 0 or 1.
template <class T>
T get(const Plane* planes, int lane) {
  if constexpr (sizeof(T) == 8) return __builtin_bit_cast(T, planes[0].lane[lane] | u64(planes[1].lane[lane]) << 32);
  else if constexpr (sizeof(T) == 4) return __builtin_bit_cast(T, planes[0].lane[lane]);
  else return T(planes[0].lane[lane]);
}

template <class T>
void put(Plane* planes, int lane, T value) {
  if constexpr (sizeof(T) == 8) {
    planes[0].lane[lane] = __builtin_bit_cast(u64, value);
    planes[1].lane[lane] = __builtin_bit_cast(u64, value) >> 32;
  } else if constexpr (sizeof(T) == 4) {
    planes[0].lane[lane] = __builtin_bit_cast(u32, value);
  } else {
    planes[0].lane[lane] = value;
  }
}

__attribute__((noinline)) void blend(Plane& __restrict to, const Plane& __restrict from, Mask lanes) {
  for (int lane = 0; lane < WARP; lane++) {
    const u32 active = -(lanes >> lane & 1);
    to.lane[lane] = (from.lane[lane] & active) | (to.lane[lane] & ~active);
  }
}

// lanewise applies a function F in every lane, and keeps its result in the active ones.
template <class F, class Result, class... Args, size_t... I>
void lanewise(const Warp& warp, const Instruction& in, Mask lanes, std::index_sequence<I...>) {
  constexpr int PLANES = sizeof(Result) == 8 ? 2 : 1;
  const Plane* sources[] = {warp.planes + in.operands[I + 1]...};
  Plane result[PLANES];
  for (int lane = 0; lane < WARP; lane++) put<Result>(result, lane, F{}(get<Args>(sources[I], lane)...));
  for (int i = 0; i < PLANES; i++)
    if (lanes == ALL_LANES) warp.planes[in.operands[0] + i] = result[i];
    else blend(warp.planes[in.operands[0] + i], result[i], lanes);
}

template <class F, class Result, class... Args>
Operation operation(Result (F::*)(Args...) const) {
  const Execute execute = [](const Warp& warp, const Instruction& in, Mask lanes) {
    lanewise<F, Result, Args...>(warp, in, lanes, std::index_sequence_for<Args...>());
  };
  return {execute, 1 + sizeof...(Args)};
}

// of makes an Operation of a lambda, whose types are those of the operands.
template <class F>
Operation of(F) {
  return operation(&F::operator());
}

template <class T>
void add_comparisons(Operations& all, const std::string& type) {
  all["setp.eq" + type] = of([](T a, T b) { return a == b; });
  all["setp.ne" + type] = of([](T a, T b) { return a < b || a > b; });  // false for a NaN
  all["setp.lt" + type] = of([](T a, T b) { return a < b; });
  all["setp.le" + type] = of([](T a, T b) { return a <= b; });
  all["setp.gt" + type] = of([](T a, T b) { return a > b; });
  all["setp.ge" + type] = of([](T a, T b) { return a >= b; });
}

// Inactive lanes hold anything, so no function here may trap.
template <class T>
void add_ordered_integers(Operations& all, const std::string& type) {
  constexpr u32 BITS = 8 * sizeof(T);
  add_comparisons<T>(all, type);
  all["min" + type] = of([](T a, T b) { return std::min(a, b); });
  all["max" + type] = of([](T a, T b) { return std::max(a, b); });
  all["div" + type] = of([](T a, T b) { return b == 0 ? T(-1) : T(__int128(a) / b); });
  all["rem" + type] = of([](T a, T b) { return b == 0 ? a : T(__int128(a) % b); });
  all["shr" + type] = of([](T a, u32 n) { return n < BITS ? T(a >> n) : T(a >> (BITS - 1) >> 1); });
}

// These are the same for signed and unsigned numbers, and some for floats.
template <class T>
void add_bits(Operations& all, const std::string& bits) {
  for (const char* kind : {".b", ".u", ".s", ".f"}) {
    all["mov" + (kind + bits)] = all["ld.param" + (kind + bits)] = of([](T a) { return a; });
    all["selp" + (kind + bits)] = of([](T a, T b, u32 p) { return p ? a : b; });
  }
  for (const char* kind : {".u", ".s"}) {
    all["add" + (kind + bits)] = of([](T a, T b) { return T(a + b); });
    all["sub" + (kind + bits)] = of([](T a, T b) { return T(a - b); });
    all["mul.lo" + (kind + bits)] = of([](T a, T b) { return T(1u * a * b); });
    all["mad.lo" + (kind + bits)] = of([](T a, T b, T c) { return T(1u * a * b + c); });
  }
  all["neg.s" + bits] = of([](T a) { return T(-a); });
  all["and.b" + bits] = of([](T a, T b) { return T(a & b); });
  all["or.b" + bits] = of([](T a, T b) { return T(a | b); });
  all["xor.b" + bits] = of([](T a, T b) { return T(a ^ b); });
  all["not.b" + bits] = of([](T a) { return T(~a); });
  all["shl.b" + bits] = of([](T a, u32 n) { return n < 8 * sizeof(T) ? T(a << n) : T(0); });
  add_ordered_integers<T>(all, ".u" + bits);
  add_ordered_integers<std::make_signed_t<T>>(all, ".s" + bits);
  all["setp.eq.b" + bits] = all["setp.eq.u" + bits];
  all["setp.ne.b" + bits] = all["setp.ne.u" + bits];
}

void add_integers(Operations& all) {
  add_bits<u32>(all, "32");
  add_bits<u64>(all, "64");
  all["mul.wide.s32"] = of([](s32 a, s32 b) { return s64(a) * b; });
  all["mul.wide.u32"] = of([](u32 a, u32 b) { return u64(a) * b; });
  all["mul.hi.s32"] = of([](s32 a, s32 b) { return s32(s64(a) * b >> 32); });
  all["mul.hi.u32"] = of([](u32 a, u32 b) { return u32(u64(a) * b >> 32); });
  all["popc.b32"] = of([](u32 a) { return u32(__builtin_popcount(a)); });
  all["clz.b32"] = of([](u32 a) { return u32(std::countl_zero(a)); });
  all["clz.b64"] = of([](u64 a) { return u32(std::countl_zero(a)); });
  all["bfind.shiftamt.u32"] = of([](u32 a) { return a ? u32(std::countl_zero(a)) : ~0u; });
  all["brev.b32"] = of([](u32 a) {
    u32 reversed = 0;
    for (int bit = 0; bit < 32; bit++) reversed |= (a >> bit & 1) << (31 - bit);
    return reversed;
  });
  all["bfi.b64"] = of([](u64 field, u64 into, u32 start, u32 length) {
    start %= 256, length %= 256;
    if (start >= 64) return into;
    const u64 mask = (length < 64 ? (1ull << length) - 1 : ~0ull) << start;
    return (into & ~mask) | (field << start & mask);
  });
  // The compiler keeps some flags in 16-bit registers.
  all["mov.u16"] = all["mov.b16"] = of([](u16 a) { return a; });
  all["selp.u16"] = all["selp.b16"] = of([](u16 a, u16 b, u32 p) { return p ? a : b; });
  all["or.b16"] = of([](u16 a, u16 b) { return u16(a | b); });
  all["and.b16"] = of([](u16 a, u16 b) { return u16(a & b); });
  all["setp.eq.s16"] = of([](u16 a, u16 b) { return a == b; });
  all["setp.ne.s16"] = of([](u16 a, u16 b) { return a != b; });
  all["mov.pred"] = of([](u32 a) { return a != 0; });
  all["not.pred"] = of([](u32 a) { return a ^ 1; });
  all["and.pred"] = all["and.b32"], all["or.pred"] = all["or.b32"], all["xor.pred"] = all["xor.b32"];
}

float flushed(float a) { return std::fabs(a) < std::numeric_limits<float>::min() ? std::copysign(0.f, a) : a; }

// A card's approximate results are within 2 ulp. These err by about as much, up or down.
float rough(float exact) { return exact * (__builtin_bit_cast(u32, exact) & 1 ? 1 + 0x1p-23f : 1 - 0x1p-23f); }

void add_floats(Operations& all) {
  all["add.f32"] = all["add.rn.f32"] = of([](float a, float b) { return a + b; });
  all["sub.f32"] = all["sub.rn.f32"] = of([](float a, float b) { return a - b; });
  all["mul.f32"] = all["mul.rn.f32"] = of([](float a, float b) { return a * b; });
  all["div.rn.f32"] = of([](float a, float b) { return a / b; });
  all["rcp.rn.f32"] = of([](float a) { return 1 / a; });
  all["sqrt.rn.f32"] = of([](float a) { return std::sqrt(a); });
  all["neg.f32"] = of([](float a) { return -a; });
  all["abs.f32"] = of([](float a) { return std::fabs(a); });
  all["min.f32"] = of([](float a, float b) { return b < a || a != a ? b : a; });
  all["max.f32"] = of([](float a, float b) { return b > a || a != a ? b : a; });
  all["fma.rn.f32"] = of([](float a, float b, float c) { return std::fma(a, b, c); });
  all["fma.rm.f32"] = of([](float a, float b, float c) {
    const double wide = double(a) * b + c;
    return float(wide) > wide ? std::nextafter(float(wide), -INFINITY) : float(wide);
  });
  all["div.approx.f32"] = of([](float a, float b) { return rough(a / b); });
  all["rcp.approx.ftz.f32"] = of([](float a) { return flushed(rough(1 / flushed(a))); });
  all["ex2.approx.ftz.f32"] = of([](float a) { return a == 0 ? 1 : flushed(rough(std::exp2(a))); });
  all["add.f64"] = of([](double a, double b) { return a + b; });
  all["sub.f64"] = of([](double a, double b) { return a - b; });
  all["mul.f64"] = of([](double a, double b) { return a * b; });
  add_comparisons<float>(all, ".f32");
  add_comparisons<double>(all, ".f64");
  // The unordered comparisons are true for a NaN.
  all["setp.nan.f32"] = of([](float a, float b) { return a != a || b != b; });
  all["setp.equ.f32"] = of([](float a, float b) { return !(a < b || a > b); });
  all["setp.neu.f32"] = of([](float a, float b) { return a != b; });
  all["setp.ltu.f32"] = of([](float a, float b) { return !(a >= b); });
  all["setp.leu.f32"] = of([](float a, float b) { return !(a > b); });
  all["setp.gtu.f32"] = of([](float a, float b) { return !(a <= b); });
  all["setp.geu.f32"] = of([](float a, float b) { return !(a < b); });
}

s32 saturated(float a) { return a != a ? 0 : s32(std::clamp<double>(a, INT32_MIN, INT32_MAX)); }

void add_conversions(Operations& all) {
  all["cvta.to.global.u64"] = all["mov.u64"];
  all["cvt.u32.u64"] = all["mov.u32"];
  all["cvt.u64.u32"] = of([](u32 a) { return u64(a); });
  all["cvt.s64.s32"] = of([](s32 a) { return s64(a); });
  all["cvt.f64.f32"] = of([](float a) { return double(a); });
  all["cvt.rn.f32.f64"] = of([](double a) { return float(a); });
  all["cvt.rn.f32.s32"] = of([](s32 a) { return float(a); });
  all["cvt.rn.f32.u32"] = of([](u32 a) { return float(a); });
  all["cvt.rn.f32.s64"] = of([](s64 a) { return float(a); });
  all["cvt.u32.u16"] = of([](u16 a) { return u32(a); });
  all["cvt.s32.s8"] = of([](u32 a) { return s32(int8_t(a)); });
  all["cvt.rmi.f32.f32"] = of([](float a) { return std::floor(a); });
  all["cvt.rzi.f32.f32"] = of([](float a) { return std::trunc(a); });
  all["cvt.rni.f32.f32"] = of([](float a) { return std::nearbyint(a); });
  all["cvt.rni.f64.f64"] = of([](double a) { return std::nearbyint(a); });
  all["cvt.rzi.s32.f32"] = of([](float a) { return saturated(a); });
  all["cvt.sat.f32.f32"] = of([](float a) { return a > 0 ? std::min(a, 1.f) : 0.f; });
}

// The machine starts a shuffle or a vote only with the whole warp, so its mask must name every lane.
void require_whole_warp(const Plane& mask) {
  for (Mask lanes : mask.lane)
    if (lanes != ALL_LANES) throw Fault{Fault::undefined, "a shuffle or vote of the whole warp"};
}

// The operands are the result, a predicate that the source was in range, the value, what to flip in
// the number of the lane, the range and the mask.
void shuffle(const Warp& warp, const Instruction& in, Mask) {
  const auto operand = [&](int i) -> Plane& { return warp.planes[in.operands[i]]; };
  require_whole_warp(operand(5));
  const Plane values = operand(2);
  for (int lane = 0; lane < WARP; lane++) {
    if (operand(4).lane[lane] != WARP - 1) throw Fault{Fault::undefined, "a shuffle across the whole warp"};
    operand(0).lane[lane] = values.lane[(operand(3).lane[lane] ^ lane) % WARP];
    operand(1).lane[lane] = 1;
  }
}

void ballot(const Warp& warp, const Instruction& in, Mask) {
  require_whole_warp(warp.planes[in.operands[2]]);
  Mask votes = 0;
  for (int lane = 0; lane < WARP; lane++) votes |= warp.planes[in.operands[1]].lane[lane] << lane;
  std::fill_n(warp.planes[in.operands[0]].lane, WARP, votes);
}

}  // namespace

void standin::add_arithmetic(Operations& all) {
  add_integers(all);
  add_floats(all);
  add_conversions(all);
  all["shfl.sync.bfly.b32"] = {shuffle, 6};
  all["vote.sync.ballot.b32"] = {ballot, 3};
}

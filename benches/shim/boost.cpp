// Boost.Bloom behind a C interface, fed ready-made hashes. See src/peers/boost.rs.
#include <boost/bloom.hpp>
#include <cstdint>
#include <type_traits>

namespace {
using std::size_t;
using std::uint64_t;

// Declaring the hash avalanching keeps Boost from mixing it again.
struct Identity {
  using is_avalanching = std::true_type;
  size_t operator()(uint64_t hash) const { return hash; }
};

template <size_t K, class Subfilter>
using Filter = boost::bloom::filter<uint64_t, K, Subfilter, 0, Identity>;
template <size_t K> using Classic = Filter<K, boost::bloom::block<unsigned char, 1>>;
template <size_t K> using Blocked = Filter<1, boost::bloom::block<uint64_t[8], K>>;
using SplitBlock = Filter<1, boost::bloom::fast_multiblock32<8>>;

struct Any {
  virtual ~Any() = default;
  virtual void insert(const uint64_t *hashes, size_t count, bool bulk) = 0;
  virtual void contains(const uint64_t *hashes, size_t count, bool bulk, bool *answers) const = 0;
  virtual void clear() = 0;
};

template <class F> struct Holder final : Any {
  F filter;
  explicit Holder(size_t bits) : filter(bits) {}

  void insert(const uint64_t *hashes, size_t count, bool bulk) override {
    if (bulk) return filter.insert(hashes, hashes + count);
    for (size_t i = 0; i < count; ++i) filter.insert(hashes[i]);
  }
  void contains(const uint64_t *hashes, size_t count, bool bulk, bool *answers) const override {
    if (bulk)
      return filter.may_contain(hashes, hashes + count, [&](uint64_t, bool found) { *answers++ = found; });
    for (size_t i = 0; i < count; ++i) answers[i] = filter.may_contain(hashes[i]);
  }
  void clear() override { filter.clear(); }
};

// k is a template argument in Boost, so each one that can be asked for is compiled.
template <template <size_t> class F, size_t K = 17> Any *with_k(size_t k, size_t bits) {
  if constexpr (K == 0) return nullptr;
  else return k == K ? new Holder<F<K>>(bits) : with_k<F, K - 1>(k, bits);
}
} // namespace

extern "C" {
Any *boost_bloom_new(int family, size_t k, size_t bits) try {
  if (family == 0) return with_k<Classic>(k, bits);
  if (family == 1) return with_k<Blocked>(k, bits);
  return new Holder<SplitBlock>(bits);
} catch (...) {
  return nullptr;
}
void boost_bloom_insert(Any *f, const uint64_t *hashes, size_t count, bool bulk) { f->insert(hashes, count, bulk); }
void boost_bloom_contains(const Any *f, const uint64_t *hashes, size_t count, bool bulk, bool *answers) {
  f->contains(hashes, count, bulk, answers);
}
void boost_bloom_clear(Any *f) { f->clear(); }
void boost_bloom_free(Any *f) { delete f; }
}

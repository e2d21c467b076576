// The C++ peers behind a C interface. See src/peers/cpp.rs.
#include <boost/bloom.hpp>
#include <boost/version.hpp>
#include <cstdint>
#include <type_traits>

#include "textbook.hpp"

namespace {
using std::size_t;
using std::uint64_t;
namespace bloom = boost::bloom;

// For keys that come hashed. Declaring it avalanching keeps Boost from mixing them again.
struct Identity {
  using is_avalanching = std::true_type;
  size_t operator()(uint64_t hash) const { return hash; }
};

struct Any {
  virtual ~Any() = default;
  virtual size_t insert(const uint64_t *keys, size_t count, bool bulk) = 0;
  virtual void contains(const uint64_t *keys, size_t count, bool bulk, bool *answers) const = 0;
  virtual void clear() = 0;
};

template <class Filter> struct Boost final : Any {
  Filter filter;
  explicit Boost(size_t bits) : filter(bits) {}

  size_t insert(const uint64_t *keys, size_t count, bool bulk) override {
    if (bulk) filter.insert(keys, keys + count);
    else for (size_t i = 0; i < count; ++i) filter.insert(keys[i]);
    return count;
  }
  void contains(const uint64_t *keys, size_t count, bool bulk, bool *__restrict answers) const override {
    if (bulk) filter.may_contain(keys, keys + count, [&](uint64_t, bool found) { *answers++ = found; });
    else for (size_t i = 0; i < count; ++i) answers[i] = filter.may_contain(keys[i]);
  }
  void clear() override { filter.clear(); }
};

// These have only one-key calls. Their own hash is Boost's: one folded multiply.
template <class Filter, bool OWN_HASH> struct Textbook final : Any {
  Filter filter;
  Textbook(size_t k, size_t bits) : filter(k, bits) {}

  static uint64_t hash(uint64_t key) { return OWN_HASH ? bloom::detail::mulx64(key) : key; }
  size_t insert(const uint64_t *keys, size_t count, bool) override {
    size_t accepted = 0;
    while (accepted < count && filter.insert(hash(keys[accepted]))) ++accepted;
    return accepted;
  }
  void contains(const uint64_t *keys, size_t count, bool, bool *__restrict answers) const override {
    for (size_t i = 0; i < count; ++i) answers[i] = filter.contains(hash(keys[i]));
  }
  void clear() override { filter.clear(); }
};

template <bool OWN_HASH> struct Peers {
  template <size_t K, class Subfilter, size_t STRIDE = 0>
  using Of = Boost<bloom::filter<uint64_t, K, Subfilter, STRIDE, std::conditional_t<OWN_HASH, boost::hash<uint64_t>, Identity>>>;
  template <size_t K> using Classic = Of<K, bloom::block<unsigned char, 1>>;
  template <size_t K> using Blocked = Of<1, bloom::block<uint64_t[8], K>>;
  template <size_t K> using Overlapping = Of<1, bloom::fast_multiblock32<K>, 1>;

  // k is a template argument in Boost, so each one that can be asked for is compiled.
  template <template <size_t> class Filter, size_t K = 17> static Any *with_k(size_t k, size_t bits) {
    if constexpr (K == 0) return nullptr;
    else return k == K ? new Filter<K>(bits) : with_k<Filter, K - 1>(k, bits);
  }

  static Any *make(int design, size_t k, size_t bits) {
    switch (design) {
    case 0: return with_k<Classic>(k, bits);
    case 1: return with_k<Blocked>(k, bits);
    case 2: return with_k<Overlapping>(k, bits);
    case 3: return new Of<1, bloom::fast_multiblock32<8>>(bits);
    case 4: return new Textbook<TextbookCounting, OWN_HASH>(k, bits);
    default: return new Textbook<TextbookCuckoo, OWN_HASH>(k, bits);
    }
  }
};
} // namespace

extern "C" {
Any *peer_new(int design, bool own_hash, size_t k, size_t bits) try {
  return own_hash ? Peers<true>::make(design, k, bits) : Peers<false>::make(design, k, bits);
} catch (...) {
  return nullptr;
}
size_t peer_insert(Any *f, const uint64_t *keys, size_t count, bool bulk) { return f->insert(keys, count, bulk); }
void peer_contains(const Any *f, const uint64_t *keys, size_t count, bool bulk, bool *answers) {
  f->contains(keys, count, bulk, answers);
}
void peer_clear(Any *f) { f->clear(); }
void peer_free(Any *f) { delete f; }
const char *peer_versions() { return "Boost " BOOST_LIB_VERSION ", " BOOST_COMPILER; }
}

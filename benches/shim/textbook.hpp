// Our own baselines for the two families whose fastest peer, fastfilter_cpp, is in no package:
// plain filters as the papers give them. Both take a well-mixed 64-bit hash.
#pragma once
#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

// Four one-byte fingerprints a bucket, in a power-of-two table, with a random walk to make room.
class TextbookCuckoo {
  std::vector<uint32_t> buckets;
  size_t mask;
  uint64_t random = 1;

  static uint32_t fingerprint(uint64_t hash) { return uint8_t(hash) + !uint8_t(hash); }
  size_t other(size_t bucket, uint32_t tag) const { return (bucket ^ tag * 0x5bd1e995u) & mask; }
  // The top bit of the lowest zero byte is set, and none below it.
  template <class Word> static Word zero_bytes(Word word) {
    constexpr Word ones = Word(~Word(0)) / 255;
    return (word - ones) & ~word & ones << 7;
  }
  bool put(size_t bucket, uint32_t tag) {
    uint32_t free = zero_bytes(buckets[bucket]);
    if (free) buckets[bucket] |= tag << (std::countr_zero(free) - 7);
    return free;
  }

public:
  TextbookCuckoo(size_t, size_t bits) : buckets(bits / 32), mask(bits / 32 - 1) {}

  bool insert(uint64_t hash) {
    uint32_t tag = fingerprint(hash);
    size_t bucket = hash >> 32 & mask;
    if (put(bucket, tag)) return true;
    for (int kicks = 0; kicks < 5000; ++kicks) {
      bucket = other(bucket, tag);
      if (put(bucket, tag)) return true;
      random = random * 0xd1342543de82ef95 + 1;
      unsigned shift = 8 * (random >> 62);
      uint32_t evicted = buckets[bucket] >> shift & 255;
      buckets[bucket] ^= (evicted ^ tag) << shift;
      tag = evicted;
    }
    return false;
  }
  bool contains(uint64_t hash) const {
    uint32_t tag = fingerprint(hash);
    size_t bucket = hash >> 32 & mask;
    uint64_t both = uint64_t(buckets[bucket]) << 32 | buckets[other(bucket, tag)];
    return zero_bytes(both ^ tag * 0x0101010101010101);
  }
  void clear() { std::ranges::fill(buckets, 0); }
};

// Four-bit counters, sixteen a word, picked by double hashing. As in fastfilter_cpp, an insert
// does not check for overflow, which a filter within its capacity all but never meets.
class TextbookCounting {
  std::vector<uint64_t> words;
  size_t k;

  size_t word(uint32_t probe) const { return uint64_t(probe) * uint32_t(words.size()) >> 32; }

public:
  TextbookCounting(size_t k, size_t bits) : words(bits / 64), k(k) {}

  bool insert(uint64_t hash) {
    uint32_t probe = hash >> 32, step = uint32_t(hash) | 1;
    for (size_t i = 0; i < k; ++i, probe += step) words[word(probe)] += uint64_t(1) << 4 * (probe & 15);
    return true;
  }
  bool contains(uint64_t hash) const {
    uint32_t probe = hash >> 32, step = uint32_t(hash) | 1;
    for (size_t i = 0; i < k; ++i, probe += step)
      if (!(words[word(probe)] >> 4 * (probe & 15) & 15)) return false;
    return true;
  }
  void clear() { std::ranges::fill(words, 0); }
};

//! Interchangeable SIMD membership filters: Bloom, cuckoo, binary fuse, Ribbon and more.

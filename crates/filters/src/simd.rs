//! The SIMD level, and running a kernel at it.

use std::fmt;

use fearless_simd::{Level, Simd};
// Only an optimised build uses it; see `kernel!`.
use fearless_simd_macros as _;

/// The instructions that a filter's kernels use. Every level writes the same bits.
///
/// A value exists only for a level that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel(pub(crate) Isa);

/// SSE has no per-lane shift, which nearly every kernel needs, so such CPUs run the scalar code.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Isa {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon(fearless_simd::Neon),
}

impl SimdLevel {
    /// Plain loops: the reference, and the baseline to compare with.
    pub const SCALAR: Self = Self(Isa::Scalar);

    /// The widest level that this CPU has.
    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self::SCALAR)
    }

    /// Every level that this CPU has, widest first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::up_to(Level::new())
    }

    /// The level for a one-key call. In a build for a CPU that is known to have vectors it is a
    /// constant, so the kernel is inlined with no test.
    #[inline(always)]
    pub(crate) fn for_one_key(self) -> Self {
        let of_build = Self::up_to(Level::baseline()).next();
        of_build
            .filter(|level| !matches!(level.0, Isa::Scalar))
            .unwrap_or(self)
    }

    #[inline(always)]
    fn up_to(_detected: Level) -> impl Iterator<Item = Self> {
        [
            #[cfg(target_arch = "x86_64")]
            _detected.as_avx512().map(Isa::Avx512),
            #[cfg(target_arch = "x86_64")]
            _detected.as_avx2().map(Isa::Avx2),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            _detected.as_neon().map(Isa::Neon),
            Some(Isa::Scalar),
        ]
        .into_iter()
        .flatten()
        .map(Self)
    }

    /// `avx512`, `avx2`, `neon` or `scalar`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Isa::Scalar => "scalar",
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(_) => "avx512",
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Isa::Neon(_) => "neon",
        }
    }
}

impl Default for SimdLevel {
    fn default() -> Self {
        Self::best()
    }
}

impl PartialEq for SimdLevel {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(&self.0) == std::mem::discriminant(&other.0)
    }
}

impl Eq for SimdLevel {}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// `simd`, unless it is the scalar level, for which a kernel keeps a plain loop.
#[inline(always)]
pub fn vectors<S: Simd>(simd: S) -> Option<S> {
    (!simd.level().is_fallback()).then_some(simd)
}

/// Evaluates `$call` with `$simd` the token of `$level`. It should call a [`kernel!`].
macro_rules! dispatch {
    ($level:expr, $simd:ident => $call:expr) => {
        match $level.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx512($simd) => $call,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx2($simd) => $call,
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            $crate::simd::Isa::Neon($simd) => $call,
            $crate::simd::Isa::Scalar => {
                let $simd = fearless_simd::Fallback::new();
                $crate::simd::out_of_line(
                    $simd,
                    #[inline(always)]
                    move || $call,
                )
            }
        }
    };
}
pub(crate) use dispatch;

/// Defines a function whose body is compiled for the instructions of its first argument's level.
///
/// `#[simd]` passes the other arguments in registers, known not to alias. Unoptimised, though, it
/// leaves a copy of the body for every level there is, so a debug build uses a closure.
macro_rules! kernel {
    (fn $name:ident<L: $trait:ident>($simd:ident $(, $argument:ident: $type:ty)*) $(-> $output:ty)? $body:block) => {
        #[cfg(not(debug_assertions))]
        #[fearless_simd_macros::simd]
        fn $name<L: $trait>($simd: impl fearless_simd::Simd $(, $argument: $type)*) $(-> $output)? $body

        #[cfg(debug_assertions)]
        fn $name<L: $trait>($simd: impl fearless_simd::Simd $(, $argument: $type)*) $(-> $output)? {
            $simd.vectorize(#[inline(always)] move || $body)
        }
    };
}
pub(crate) use kernel;

/// Keeps a rare path from crowding the registers of the common one.
#[inline(never)]
pub(crate) fn out_of_line<R>(simd: impl Simd, body: impl FnOnce() -> R) -> R {
    simd.vectorize(body)
}

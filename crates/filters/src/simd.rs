//! The SIMD level, and running a kernel at it.

use std::fmt;

use fearless_simd::Level;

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
        let _detected = Level::new();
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

/// Compiles `$body` once for each level and runs the one for `$level`.
///
/// `$simd` is `Some(token)`, or `None` at the scalar level. Kernels are `#[inline(always)]`, so a
/// match on it costs nothing, and their plain loops are vectorised for the level too.
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {
        match $level.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx512(token) => $crate::simd::dispatch!(@on token, $simd => $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx2(token) => $crate::simd::dispatch!(@on token, $simd => $body),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            $crate::simd::Isa::Neon(token) => $crate::simd::dispatch!(@on token, $simd => $body),
            $crate::simd::Isa::Scalar => $crate::simd::out_of_line(
                #[inline(always)]
                || {
                    let $simd = None::<fearless_simd::Fallback>;
                    $body
                },
            ),
        }
    };
    (@on $token:ident, $simd:pat => $body:expr) => {
        fearless_simd::Simd::vectorize(
            $token,
            #[inline(always)]
            || {
                let $simd = Some($token);
                $body
            },
        )
    };
}
pub(crate) use dispatch;

/// Keeps the scalar copy of a kernel from crowding the registers of the caller.
#[inline(never)]
pub(crate) fn out_of_line<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// [`dispatch!`] for hot kernels: the body is a function of the named variables, which reach it in
/// registers and are known not to alias. A closure's captures go through memory, which costs a
/// one-key call a third of its time.
macro_rules! call_kernel {
    ($level:expr, |$simd:pat_param $(, $name:ident: $type:ty)*| -> $output:ty $body:block) => {
        match $level.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx512(token) => {
                $crate::simd::call_kernel!(@on token: Avx512, $simd, $output, $body $(, $name: $type)*)
            }
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx2(token) => {
                $crate::simd::call_kernel!(@on token: Avx2, $simd, $output, $body $(, $name: $type)*)
            }
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            $crate::simd::Isa::Neon(token) => {
                $crate::simd::call_kernel!(@on token: Neon, $simd, $output, $body $(, $name: $type)*)
            }
            $crate::simd::Isa::Scalar => {
                #[inline(never)]
                fn scalar($($name: $type),*) -> $output {
                    let $simd = None::<fearless_simd::Fallback>;
                    $body
                }
                scalar($($name),*)
            }
        }
    };
    (@on $token:ident: $isa:ident, $simd:pat_param, $output:ty, $body:block $(, $name:ident: $type:ty)*) => {{
        fearless_simd::kernel!(
            #[inline]
            fn kernel(token: $isa $(, $name: $type)*) -> $output {
                let $simd = Some(token);
                $body
            }
        );
        kernel($token $(, $name)*)
    }};
}
pub(crate) use call_kernel;

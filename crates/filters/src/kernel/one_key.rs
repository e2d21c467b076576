//! Calling a layout's kernels for one digest.

use fearless_simd::Fallback;

use crate::layout::{Inserts, Layout, Removes};
use crate::simd::{dispatch, kernel};
use crate::{Full, Inserted, SimdLevel};

/// Defines a function that calls the layout's method of the same name: inlined if it is scalar,
/// and otherwise at the filter's level.
macro_rules! one_key_calls {
    ($(fn $name:ident<L: $trait:ident>($layout:ty, $table:ty) -> $output:ty;)*) => {$(
        #[inline(always)]
        pub fn $name<L: $trait>(level: SimdLevel, layout: $layout, table: $table, digest: L::Digest) -> $output {
            kernel! {
                fn kernel<L: $trait>(simd, layout: $layout, table: $table, digest: L::Digest) -> $output {
                    layout.$name(simd, table, digest)
                }
            }
            match L::ONE_KEY_IN_VECTORS {
                true => dispatch!(level.for_one_key(), simd => kernel(simd, layout, table, digest)),
                false => layout.$name(Fallback::new(), table, digest),
            }
        }
    )*};
}

one_key_calls! {
    fn contains<L: Layout>(&L, &[u8]) -> bool;
    fn insert<L: Inserts>(&mut L, &mut [u8]) -> Result<Inserted, Full>;
    fn remove<L: Removes>(&L, &mut [u8]) -> bool;
}

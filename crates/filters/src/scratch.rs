//! Stack buffers that are not zeroed first. Zeroing a few kilobytes would cost more than all the
//! rest of a batch of eight keys.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use fearless_simd::Simd;

use crate::SimdLevel;
use crate::simd::dispatch;

/// Room for `N` values on the stack, aligned so that no vector crosses a cache line.
#[repr(align(64))]
pub struct Buffer<T, const N: usize>([MaybeUninit<T>; N]);

impl<T: Copy, const N: usize> Buffer<T, N> {
    #[inline(always)]
    pub const fn new() -> Self {
        Self([const { MaybeUninit::uninit() }; N])
    }

    #[inline(always)]
    pub fn scratch(&mut self) -> Scratch<'_, T> {
        Scratch(&mut self.0)
    }
}

/// Room that becomes a slice once it is written. Every method panics if the room is too small.
pub struct Scratch<'a, T>(&'a mut [MaybeUninit<T>]);

impl<'a, T: Copy> Scratch<'a, T> {
    /// `value(0)` to `value(len - 1)`.
    #[inline(always)]
    pub fn generate(self, len: usize, mut value: impl FnMut(usize) -> T) -> &'a mut [T] {
        let room = &mut self.0[..len];
        for (index, slot) in room.iter_mut().enumerate() {
            slot.write(value(index));
        }
        // SAFETY: the loop wrote every element of `room`.
        unsafe { room.assume_init_mut() }
    }

    /// All of `values`.
    #[inline(always)]
    pub fn collect(self, values: impl Iterator<Item = T>) -> &'a mut [T] {
        let mut len = 0;
        values.for_each(|value| {
            self.0[len].write(value);
            len += 1;
        });
        // SAFETY: the first `len` elements were just written.
        unsafe { self.0[..len].assume_init_mut() }
    }

    /// `values`, then `padding` up to `len`.
    #[inline(always)]
    pub fn padded_copy(self, values: &[T], len: usize, padding: T) -> &'a mut [T] {
        let room = &mut self.0[..len];
        let (head, tail) = room.split_at_mut(values.len());
        head.write_copy_of_slice(values);
        tail.fill(MaybeUninit::new(padding));
        // SAFETY: `head` and `tail` are all of `room`, and both were just written.
        unsafe { room.assume_init_mut() }
    }

    /// `value` of each input.
    #[inline(always)]
    pub fn map<A>(self, inputs: &[A], mut value: impl FnMut(&A) -> T) -> &'a mut [T] {
        let room = &mut self.0[..inputs.len()];
        for (slot, input) in room.iter_mut().zip(inputs) {
            slot.write(value(input));
        }
        // SAFETY: `room` is as long as `inputs`, so the loop wrote every element.
        unsafe { room.assume_init_mut() }
    }

    /// [`map`](Self::map), compiled for `level`, so that straight-line code is vectorised.
    #[inline(always)]
    pub fn map_in_lanes<A>(
        self,
        level: SimdLevel,
        inputs: &[A],
        value: impl FnMut(&A) -> T,
    ) -> &'a mut [T] {
        dispatch!(level, simd => simd.vectorize(#[inline(always)] || self.map(inputs, value)))
    }

    /// `value` of each pair of inputs.
    #[inline(always)]
    pub fn zip<A, B>(self, a: &[A], b: &[B], mut value: impl FnMut(&A, &B) -> T) -> &'a mut [T] {
        let b = &b[..a.len()];
        self.generate(
            a.len(),
            #[inline(always)]
            |index| value(&a[index], &b[index]),
        )
    }
}

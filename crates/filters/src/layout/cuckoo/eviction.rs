//! Making room when both of a key's buckets are full.
//!
//! A breadth-first search finds the whole chain of moves before any is made, so a refused insert
//! changes nothing. It also loads several buckets at once, where a random walk waits for each.

use arrayvec::ArrayVec;

use super::bucket::{Bucket, SLOTS, Word};
use super::{Cuckoo, Home};

/// Enough for nearly every insert, and small enough to cost no stack probe.
const NEAR_BUCKETS: usize = 2 + 8 + 32 + 128;
/// At 95% load about one bucket in eight has room, so this many are never all full by chance.
const FAR_BUCKETS: usize = 4096;

/// Puts a fingerprint into its bucket `first` or its other one, moving others aside, or returns
/// `false`.
#[inline(never)]
pub fn make_room<W: Word>(layout: Cuckoo, table: &mut [u8], fingerprint: u32, first: u32) -> bool {
    let second = layout.alternate(first, fingerprint & layout.fingerprint_mask);
    let home = Home {
        fingerprint,
        first,
        second,
    };
    search::<W, NEAR_BUCKETS>(layout, table, home) || search_far::<W>(layout, table, home)
}

#[cold]
#[inline(never)]
fn search_far<W: Word>(layout: Cuckoo, table: &mut [u8], home: Home) -> bool {
    search::<W, FAR_BUCKETS>(layout, table, home)
}

/// The queue is a complete tree: after the two roots come the four alternates of entry 0, then
/// those of entry 1, and so on. A shortest chain never passes a bucket twice.
#[inline(always)]
fn search<W: Word, const LIMIT: usize>(layout: Cuckoo, table: &mut [u8], home: Home) -> bool {
    const ROOTS: usize = 2;
    let layout = layout.for_word::<W>();
    let read = |table: &[u8], index| Bucket::<W>::read(layout, table, index);
    let mut full = ArrayVec::<u32, LIMIT>::new();
    full.push(home.first);
    full.push(home.second);
    for parent in (0..LIMIT).step_by(ROOTS) {
        let Some(&[first, second]) = full.get(parent..parent + ROOTS) else {
            break;
        };
        let parents = [(first, read(table, first)), (second, read(table, second))];
        let mut alternates = [0; ROOTS * SLOTS as usize];
        let mut with_room = 0u32;
        for (child, alternate) in alternates.iter_mut().enumerate() {
            let (index, bucket) = parents[child / SLOTS as usize];
            let fingerprint = bucket.fingerprint(child as u32 % SLOTS) & layout.fingerprint_mask;
            *alternate = layout.alternate(index, fingerprint);
            with_room |= u32::from(!read(table, *alternate).is_full()) << child;
        }
        if with_room == 0 {
            // Once the queue is full, what is already in it is still searched.
            let _ = full.try_extend_from_slice(&alternates);
            continue;
        }
        let child = with_room.trailing_zeros();
        let (mut entry, mut slot) = (parent + (child / SLOTS) as usize, child % SLOTS);
        let mut gap = read(table, full[entry]);
        read(table, alternates[child as usize]).push(table, gap.fingerprint(slot));
        while let Some(child) = entry.checked_sub(ROOTS) {
            let source_slot = child as u32 % SLOTS;
            entry = child / SLOTS as usize;
            let source = read(table, full[entry]);
            gap.replace(table, slot, source.fingerprint(source_slot));
            (gap, slot) = (source, source_slot);
        }
        gap.replace(table, slot, home.fingerprint);
        return true;
    }
    false
}

//! Every `bloomlab` command, with the partitioned filter among its variants.

use bloomlab::TableFilter;
use bloomlab::any::{Entry, Registry};
use bloomlab::hash::AnyHash;
use own_layout::Partitioned;

fn main() -> std::process::ExitCode {
    let variant =
        Entry::<TableFilter<Partitioned, AnyHash>>::bloom().variant("A bit in each of k parts");
    bloomlab_cli::run(Registry::builtin().with_variant(variant))
}

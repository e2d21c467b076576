//! What a run leaves in its folder, which is all that measuring and reporting share.

pub mod column;
mod decimal_mark;
pub mod figures;
pub mod folders;
pub mod machine;
pub mod manifest;
pub mod spec;
pub mod table;

pub use bloomlab::names;
pub use bloomlab_keys::quantity;
pub use bloomlab_output as output;

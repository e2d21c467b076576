//! Sizes and measures membership filters, and explains which to pick.
//!
//! [`size::size`] answers from formulas alone. [`advise`] takes a [`Question`] through four steps:
//! a shortlist by formula, a survey of timed trials, a decision, and the [`Advice`] that explains it.
//!
//! ```
//! use bloomlab_advisor::{Effort, Need, Question, advise};
//! use bloomlab_runner::registry::Registry;
//!
//! let question = Question {
//!     rate: Some(0.001),
//!     memory: Some(20_000),
//!     needs: [Need::Remove].into(),
//!     ..Question::new(10_000)
//! };
//! let advice = advise(&Registry::builtin(), &question, &Effort::quick())?;
//! assert_eq!(advice.pick.unwrap().choice.variant, "cuckoo");
//! # anyhow::Ok(())
//! ```

pub mod advice;
pub mod choice;
mod decide;
mod experiments;
mod fit;
pub mod outlook;
pub mod overload;
mod question;
pub mod relax;
mod sample;
pub mod shortlist;
pub mod size;
mod snippet;
mod survey;
mod times;
mod trial;

pub use advice::{Advice, advise};
pub use bloomlab_runner::cost;
pub use decide::TIE;
pub use experiments::KINDS;
pub use question::{Goal, Need, Question};
pub use sample::{Limits, Sample};
pub use snippet::snippet;
pub use survey::Effort;
pub use trial::TrialSize;

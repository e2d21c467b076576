//! An exact set that forgets on schedule: the truth that a stream's filter is held to.

/// Holds each of a trace's keys for `span` ticks. A tick is whatever the caller counts, such as
/// nanoseconds or inserts.
pub struct Ledger {
    /// The first tick at which each key is gone, or 0 if it never went in.
    expiry: Vec<u64>,
    span: u64,
    pub now: u64,
}

impl Ledger {
    /// With no `span` it never forgets.
    pub fn new(keys: usize, span: Option<u64>) -> Self {
        Self {
            expiry: vec![0; keys],
            span: span.unwrap_or(u64::MAX),
            now: 0,
        }
    }

    pub fn holds(&self, key: u32) -> bool {
        self.now < self.expiry[key as usize]
    }

    pub fn ever_held(&self, key: u32) -> bool {
        self.expiry[key as usize] > 0
    }

    pub fn insert(&mut self, key: u32) {
        self.expiry[key as usize] = self.now.saturating_add(self.span);
    }
}

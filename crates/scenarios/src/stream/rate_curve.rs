//! A formula's rate at every record of a stream.

use bloomlab::Plan;
use foldhash::fast::FixedState;
use hashbrown::HashMap;

/// Key counts that agree in this many leading bits share a rate, so they are within 0.4%.
const KEPT_BITS: u32 = 9;

/// Remembers the formula's values, as each takes microseconds.
pub struct RateCurve {
    plan: Plan,
    known: HashMap<u64, Option<f64>, FixedState>,
}

impl RateCurve {
    pub fn new(plan: Plan) -> Self {
        let known = HashMap::default();
        Self { plan, known }
    }

    pub fn at(&mut self, keys: u64) -> Option<f64> {
        let step = 1 << (u64::BITS - keys.leading_zeros()).saturating_sub(KEPT_BITS);
        let middle = keys - keys % step + step / 2;
        *self
            .known
            .entry(middle)
            .or_insert_with(|| self.plan.rate(middle))
    }
}

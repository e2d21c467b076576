//! The axes that say what goes into a filter: `keys` and `n`.

use anyhow::{Result, ensure};

use super::axis::check_cells;
use super::{Axis, Level, Reader};
use bloomlab_keys::quantity::Count;
use bloomlab_keys::{KeySource, KeySpec};
use bloomlab_results::column::{Column, Scale};
use bloomlab_results::figures::Figures;

/// A source of keys, and how many of them a filter is sized for.
#[derive(Clone, Debug)]
pub struct Population {
    pub source: KeySource,
    pub n: u64,
}

impl Reader<'_> {
    /// Reads `keys` and `n`. Left out, `n` is half of a key file, or else `default_n`.
    pub fn populations(&mut self, default_n: Option<u64>) -> Result<Axis<Population>> {
        let (folder, seed) = (self.folder(), self.seed);
        let open = |keys: KeySpec| {
            let is_piped = matches!(&keys, KeySpec::File(it) if it.file.as_os_str() == "-");
            ensure!(!is_piped, "a spec cannot read standard input; name a file");
            Ok(Level {
                value: keys.open(folder, seed)?,
                shown: Figures::new().with("keys", keys.to_string()),
            })
        };
        let capacities = self.list("n", |Count(n)| {
            ensure!(n > 0, "must be at least 1");
            Ok(n)
        })?;
        let sources = match self.list("keys", open)? {
            Some(sources) => sources,
            None => vec![open(KeySpec::default())?],
        };
        check_cells([sources.len(), capacities.as_ref().map_or(1, Vec::len)])?;

        let mut levels = Vec::new();
        for Level { value, shown } in sources {
            self.depends_on(value.loaded().map(|keys| keys.fingerprint()));
            let implied = value.loaded().map(|keys| keys.default_members());
            let implied = implied.or(default_n).map(|n| vec![n]);
            let capacities = capacities.clone().or(implied);
            for n in capacities.ok_or_else(|| self.missing("n"))? {
                let source = value.clone();
                levels.push(Level {
                    value: Population { source, n },
                    shown: shown.clone().with("n", n),
                });
            }
        }
        let columns = vec![
            Column::axis("keys", "Keys", Scale::Category),
            Column::axis("n", "Capacity n (keys)", Scale::Log),
        ];
        self.add_axis(columns, levels)
    }
}

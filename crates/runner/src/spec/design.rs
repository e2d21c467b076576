//! The axes that say which filter a cell has: variant, options, hash, size, k, SIMD level and pages.

use anyhow::{Result, bail, ensure};
use bloomlab::hash::HashFunction;
use bloomlab::{MAX_K, Plan, SimdLevel, Size};

use super::axis::check_cells;
use super::{Axis, Field, Level, Reader};
use crate::registry::{OptionKind, OptionSpec, OptionValue, Request, Subject, Variant};
use bloomlab::names::{self, canonical};
use bloomlab_keys::quantity::{Count, Rate, Ratio};
use bloomlab_results::column::{Column, OPTIONS, SIMD, Scale, Unit, VARIANT};
use bloomlab_results::figures::Figures;

const HUGE_PAGES: &str = "huge_pages";
const DEFAULT_RATE: Rate = Rate(0.01);

/// A filter in all but its capacity and seed.
#[derive(Clone, Debug)]
pub struct Design<'a> {
    pub variant: &'a Variant,
    request: Request,
}

impl Design<'_> {
    pub fn request(&self, capacity: u64, seed: u64) -> Request {
        Request {
            capacity,
            seed,
            ..self.request.clone()
        }
    }

    pub fn plan(&self, capacity: u64) -> Result<Plan> {
        Ok(self.variant.plan(&self.request(capacity, 0))?)
    }

    /// An empty filter.
    pub fn build(&self, capacity: u64, seed: u64) -> Result<Box<dyn Subject>> {
        Ok(self.variant.build(&self.request(capacity, seed))?)
    }
}

/// The values of one of a variant's options.
struct SweptOption<'a> {
    variant: &'a Variant,
    spec: &'static OptionSpec,
    values: Vec<OptionValue>,
}

impl<'a> Reader<'a> {
    /// Reads `variant`, `options`, `hash`, `k`, `simd`, `huge_pages`, and one of
    /// `fpr`, `bits_per_key` and `m`.
    pub fn designs(&mut self) -> Result<Axis<Design<'a>>> {
        self.designs_where(|_| true)
    }

    /// Like [`Self::designs`], where `"all"` or no `variant` means those that are `suitable`.
    pub fn designs_where(&mut self, suitable: fn(&Variant) -> bool) -> Result<Axis<Design<'a>>> {
        let registry = self.registry;
        let every: Vec<_> = registry
            .variants()
            .iter()
            .filter(|it| suitable(it))
            .collect();
        let variants = self.named("variant", &every, |name| Ok(registry.variant(name)?))?;
        let variants = variants.unwrap_or(every);
        let options = self.options(&variants)?;
        let hashes = self.named("hash", registry.hashes(), |name| Ok(registry.hash(name)?))?;
        let hashes = hashes.unwrap_or_else(|| registry.hashes()[..1].to_vec());
        let sizes = self.sizes()?;
        let ks = self.list("k", |k: Count| Ok(k.up_to(MAX_K.into())? as u32))?;
        let available: Vec<_> = SimdLevel::available().collect();
        let simd_levels = self.named("simd", &available, simd_level)?;
        let simd_levels = simd_levels.unwrap_or_else(|| vec![SimdLevel::best()]);

        let huge_pages = self.list(HUGE_PAGES, |huge: bool| Ok(huge))?;

        let mut columns = columns(sizes[0], ks.is_some());
        if huge_pages.is_some() {
            columns.push(Column::axis(HUGE_PAGES, "Huge pages", Scale::Category));
        }
        let option_columns = option_columns(&options);
        let mut levels = Vec::new();
        for variant in variants {
            let can = variant.capabilities;
            let mut requests = vec![Request::new(0, sizes[0])];
            for option in options.iter().filter(|it| it.variant.name == variant.name) {
                vary(&mut requests, &option.values, |request, value| {
                    request.options = request.options.clone().with(option.spec.name, value);
                })?;
            }
            if can.own_hash.is_none() {
                vary(&mut requests, &hashes, |request, hash| request.hash = hash)?;
            }
            if !can.exact {
                vary(&mut requests, &sizes, |request, size| request.size = size)?;
            }
            if let Some(ks) = ks.as_ref().filter(|_| can.chooses_k) {
                vary(&mut requests, ks, |request, k| request.k = Some(k))?;
            }
            vary(&mut requests, &simd_levels, |it, level| it.simd = level)?;
            if let Some(huge_pages) = &huge_pages {
                vary(&mut requests, huge_pages, |it, huge| it.huge_pages = huge)?;
            }
            check_cells([levels.len() + requests.len()])?;
            levels.extend(requests.into_iter().map(|request| {
                Level {
                    shown: shown(variant, &request, &option_columns)
                        .with(HUGE_PAGES, huge_pages.as_ref().map(|_| request.huge_pages)),
                    value: Design { variant, request },
                }
            }));
        }
        columns.extend(option_columns);
        self.add_axis(columns, levels)
    }

    /// A list of names, in which `"all"` stands for `all`.
    fn named<T: Clone>(
        &mut self,
        key: &str,
        all: &[T],
        find: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<Vec<T>>> {
        let lists = self.list(key, |name: String| match canonical(&name).as_str() {
            "all" => Ok(all.to_vec()),
            _ => Ok(vec![find(&name)?]),
        })?;
        Ok(lists.map(|lists| lists.concat()))
    }

    fn sizes(&mut self) -> Result<Vec<Size>> {
        let lines = ["fpr", "bits_per_key", "m"].map(|key| self.sweep.line_of(key));
        if let [_, .., line] = lines.into_iter().flatten().collect::<Vec<_>>()[..] {
            bail!("line {line}: fpr, bits_per_key and m each set the size; keep one");
        }
        let rates = self.list("fpr", |Rate(rate)| Ok(Size::Rate(rate)))?;
        let shares = self.list("bits_per_key", |Ratio(bits)| Ok(Size::BitsPerKey(bits)))?;
        let totals = self.list("m", |Count(bits)| {
            ensure!(bits > 0, "must be at least 1");
            Ok(Size::Bits(bits))
        })?;
        let sizes = rates.or(shares).or(totals);
        Ok(sizes.unwrap_or_else(|| vec![Size::Rate(DEFAULT_RATE.0)]))
    }

    /// Reads `options.VARIANT.OPTION = [...]`.
    fn options(&mut self, variants: &[&'a Variant]) -> Result<Vec<SweptOption<'a>>> {
        let Some(table) = self.sweep.take("options") else {
            return Ok(Vec::new());
        };
        let mut options = Vec::new();
        for of_variant in table.entries()? {
            let variant = of_variant.check(|| {
                let is_table = of_variant.value.is_table();
                ensure!(is_table, "write it as options.VARIANT.OPTION = VALUE");
                let variant = self.registry.variant(&of_variant.key)?;
                let is_swept = variants.iter().any(|it| it.name == variant.name);
                ensure!(
                    is_swept,
                    "has options, but is not in `variant`; add it there"
                );
                Ok(variant)
            })?;
            for option in of_variant.entries()? {
                let spec = option.check(|| Ok(variant.option(&option.key)?))?;
                let parse = |item: &Field| {
                    item.check(|| {
                        bloomlab_keys::quantity::option_value(spec, &text_of(&item.value))
                    })
                };
                let values = option.items()?.iter().map(parse).collect::<Result<_>>()?;
                options.push(SweptOption {
                    variant,
                    spec,
                    values,
                });
            }
        }
        Ok(options)
    }
}

fn text_of(value: &toml::Value) -> String {
    let text = value.as_str();
    text.map_or_else(|| value.to_string(), str::to_owned)
}

fn simd_level(name: &str) -> Result<SimdLevel> {
    let levels = SimdLevel::available().map(|level| (level.name(), level));
    let levels: Vec<_> = [("best", SimdLevel::best())]
        .into_iter()
        .chain(levels)
        .collect();
    Ok(names::find("SIMD level of this CPU", name, &levels, |it| it.0)?.1)
}

/// Replaces each request by one for each of `values`.
fn vary<T: Clone>(
    requests: &mut Vec<Request>,
    values: &[T],
    set: impl Fn(&mut Request, T),
) -> Result<()> {
    let mut varied = Vec::with_capacity(check_cells([requests.len(), values.len()])?);
    for mut request in requests.drain(..) {
        for value in values {
            set(&mut request, value.clone());
            varied.push(request.clone());
        }
    }
    *requests = varied;
    Ok(())
}

fn columns(size: Size, k_is_given: bool) -> Vec<Column> {
    let axis_if = |is_given| {
        if is_given {
            Column::axis
        } else {
            Column::detail
        }
    };
    let rate = axis_if(matches!(size, Size::Rate(_)));
    let share = axis_if(matches!(size, Size::BitsPerKey(_)));
    let mut columns = vec![
        Column::axis(VARIANT, "Variant", Scale::Category),
        Column::axis(OPTIONS, "Options", Scale::Category),
        Column::axis("hash", "Hash", Scale::Category),
        Column::detail("m", "Table size m (bits)", Scale::Log),
        axis_if(k_is_given)("k", "Probes a key, k", Scale::Linear),
        Column::axis(SIMD, "SIMD level", Scale::Category),
        rate("fpr_target", "Target false-positive rate", Scale::Log).of(Unit::Share),
        share(
            "bits_per_key_target",
            "Memory asked for (bits per key)",
            Scale::Linear,
        ),
    ];
    if let Size::Bits(_) = size {
        columns.push(Column::axis(
            "m_target",
            "Size asked for (bits)",
            Scale::Log,
        ));
    }
    columns
}

/// An option with several values gets a column of its own, for a chart to use as an axis.
fn option_columns(options: &[SweptOption]) -> Vec<Column> {
    let mut columns = Vec::<Column>::new();
    for SweptOption { spec, values, .. } in options {
        if values.len() > 1 && columns.iter().all(|column| column.name != spec.name) {
            let name = spec.name;
            columns.push(match spec.kind {
                OptionKind::Choice(_) => Column::axis(name, name, Scale::Category),
                OptionKind::Count | OptionKind::Number => Column::axis(name, name, Scale::Linear),
                OptionKind::Duration => {
                    Column::axis(name, &format!("{name} (s)"), Scale::Log).of(Unit::Seconds)
                }
            });
        }
    }
    columns
}

fn shown(variant: &Variant, request: &Request, option_columns: &[Column]) -> Figures {
    let can = variant.capabilities;
    let mut shown = Figures::new()
        .with(VARIANT, variant.name)
        .with(OPTIONS, request.options.to_string())
        .with("hash", can.own_hash.unwrap_or(request.hash.name()))
        .with("k", request.k)
        .with(SIMD, request.simd.name());
    for (name, value) in request.options.iter() {
        if option_columns.iter().any(|column| column.name == name) {
            shown = shown.with(name, value);
        }
    }
    match request.size {
        _ if can.exact => shown,
        Size::Rate(rate) => shown.with("fpr_target", Rate(rate)),
        Size::BitsPerKey(bits) => shown.with("bits_per_key_target", Ratio(bits)),
        Size::Bits(bits) => shown.with("m_target", bits),
    }
}

//! Advice as text.

use std::fmt::Display;
use std::io::{Result, Write};

use bloomlab_advisor::advice::{Advice, Pick, QuestionSummary, Verdict};
use bloomlab_advisor::choice::{Basis, Choice, Figure};
use bloomlab_advisor::outlook::Outlook;
use bloomlab_advisor::overload::Outcome;
use bloomlab_advisor::relax::{Change, Relaxation};
use bloomlab_advisor::{Goal, Need, TIE};
use bloomlab_keys::quantity::{ByteSize, Count, Rate, Share, round};
use bloomlab_runner::registry::Call;

use super::or_dash;

pub fn print(out: &mut impl Write, advice: &Advice) -> Result<()> {
    let Some(pick) = &advice.pick else {
        print_relaxations(out, advice)?;
        return print_left_out(out, advice);
    };
    print_verdict(out, advice, &pick.choice)?;
    print_table(out, advice, &pick.choice)?;
    print_left_out(out, advice)?;
    print_outlook(out, advice, pick)?;
    if let Some(snippet) = &pick.snippet {
        write!(out, "\n{snippet}")?;
    }
    Ok(())
}

/// A figure, after a tilde if it is modelled.
fn marked<T, D: Display>(figure: Figure<T>, show: impl Fn(T) -> D) -> String {
    let mark = if figure.basis == Basis::Modelled {
        "~"
    } else {
        ""
    };
    format!("{mark}{}", show(figure.value))
}

fn time(nanoseconds: f64) -> String {
    match nanoseconds {
        1e6.. => format!("{:.1} ms", nanoseconds / 1e6),
        1e3.. => format!("{:.1} µs", nanoseconds / 1e3),
        _ => format!("{nanoseconds:.1} ns"),
    }
}

fn expected(count: f64) -> String {
    match count {
        10.0.. => Count(round(count, 3).round() as u64).to_string(),
        0.01.. => format!("{count:.2}"),
        0.0 => "0".to_owned(),
        _ => format!("{count:.1e}"),
    }
}

fn print_verdict(out: &mut impl Write, advice: &Advice, pick: &Choice) -> Result<()> {
    let question = &advice.question;
    let (variant, bytes) = (pick.variant, marked(pick.bytes, ByteSize));
    match advice.verdict {
        Verdict::NoFilter => writeln!(
            out,
            "Use no filter: with {} of lookups for present keys, the rest waste {} a lookup, and \
             a filter would not win back its own time.",
            Share(question.hit_share),
            marked(pick.total_ns, time)
        ),
        Verdict::HashSet if advice.runners_up.is_empty() => writeln!(
            out,
            "Use a hash set ({variant}): it takes {bytes}, and no filter meets the needs."
        ),
        Verdict::HashSet => writeln!(
            out,
            "Use a hash set ({variant}): it takes {bytes}, does as well as a filter and is never wrong."
        ),
        Verdict::Filter | Verdict::NothingFits => {
            let why = match question.goal {
                _ if advice.runners_up.is_empty() => "the only variant that qualifies",
                Goal::Time => "the fastest that qualifies",
                Goal::TimeAndWaste => "the least time in the filter and in wasted lookups",
                Goal::Rate => "the lowest rate in the memory",
            };
            let is_tie = advice.runners_up.iter().any(|it| it.is_tied);
            let tie = if is_tie {
                ", and the smallest of a tie"
            } else {
                ""
            };
            writeln!(out, "Use {variant}: {why}{tie}.")?;
            let mut parameters = vec![format!("n = {}", Count(question.n))];
            parameters.extend(pick.fpr_target.map(|it| format!("rate = {}", Rate(it))));
            parameters.push(format!("m = {} bits", Count(pick.m).grouped()));
            parameters.extend(pick.k.map(|k| format!("k = {k}")));
            parameters.extend(pick.hash.map(|hash| format!("hash = {hash}")));
            parameters.extend(Some(pick.options.clone()).filter(|it| !it.is_empty()));
            writeln!(out, "  {}", parameters.join(", "))
        }
    }
}

fn print_table(out: &mut impl Write, advice: &Advice, pick: &Choice) -> Result<()> {
    let question = &advice.question;
    let removes = question.needs.contains(&Need::Remove);
    let heading = |name, is_shown| if is_shown { name } else { "" };
    writeln!(
        out,
        "\n  variant\trate\tmemory\tbits/key\tk\tlookup\tinsert\t{}{}total\tagainst the pick",
        heading("remove\t", removes),
        heading("wasted\t", question.lookup_cost_ns.is_some()),
    )?;
    for choice in std::iter::once(pick).chain(&advice.runners_up) {
        let mut cells = vec![
            choice.variant.to_owned(),
            marked(choice.fpr, Rate),
            marked(choice.bytes, ByteSize),
            marked(choice.bits_per_key, |bits| format!("{bits:.1}")),
            or_dash(choice.k),
            marked(choice.lookup_ns, time),
            marked(choice.insert_ns, time),
        ];
        cells.extend(removes.then(|| or_dash(choice.remove_ns.map(|it| marked(it, time)))));
        cells.extend(choice.wasted_ns.map(|it| marked(it, time)));
        cells.push(marked(choice.total_ns, time));
        cells.push(against(choice, pick));
        writeln!(out, "  {}", cells.join("\t"))?;
    }
    writeln!(out)?;
    print_basis(out, question, pick)
}

/// What taking `choice` in place of the pick would cost or save.
fn against(choice: &Choice, pick: &Choice) -> String {
    if choice.variant == pick.variant {
        return "the pick".to_owned();
    }
    let speed = match choice.total_ns.value - pick.total_ns.value {
        _ if choice.is_tied => "tie".to_owned(),
        extra if extra < 0.0 => format!("{} faster", time(-extra)),
        extra => format!("{} slower", time(extra)),
    };
    let (ours, theirs) = (choice.bytes.value, pick.bytes.value);
    let bytes = ByteSize(ours.abs_diff(theirs));
    let direction = if ours < theirs { "less" } else { "more" };
    format!("{speed}, {bytes} {direction}")
}

fn print_basis(out: &mut impl Write, question: &QuestionSummary, pick: &Choice) -> Result<()> {
    writeln!(
        out,
        "Figures with ~ are modelled, and the rest were measured here. Totals within {} tie.",
        Share(TIE)
    )?;
    let call = match question.call {
        Call::Single => "one key a call",
        Call::Batch => "in batches",
    };
    let keys = match question.file_keys {
        Some(count) => format!("{} keys of {}", Count(count), question.keys),
        None => format!("{} integers", question.keys),
    };
    writeln!(
        out,
        "The total is for each of {} lookups, {} of them hits, with its share of {} inserts.",
        Count(question.lookups),
        Share(question.hit_share),
        Count(question.n * question.filters)
    )?;
    write!(out, "Timed {call} on {keys}")?;
    match pick.timed_at {
        Some(trial) if trial.n < question.n => write!(out, ", the pick at n = {}", Count(trial.n))?,
        Some(trial) if trial.filters < question.filters => {
            write!(out, ", the pick over {} filters", Count(trial.filters))?;
        }
        _ => {}
    }
    writeln!(out, ".")
}

fn print_left_out(out: &mut impl Write, advice: &Advice) -> Result<()> {
    if !advice.left_out.is_empty() {
        writeln!(out, "\nLeft out:")?;
    }
    let mut lines = advice.left_out.iter();
    lines.try_for_each(|it| writeln!(out, "  {}\t{}", it.variant, it.reason))
}

fn print_outlook(out: &mut impl Write, advice: &Advice, pick: &Pick) -> Result<()> {
    let (Some(outlook), question) = (pick.outlook, &advice.question) else {
        return Ok(());
    };
    writeln!(out, "\nWhat to expect:")?;
    writeln!(out, "  If n is 2× too low\t{}", doubled(outlook, question))?;

    let peak = outlook.peak_build_bytes;
    let warning = match (question.memory, advice.machine.memory_bytes) {
        (_, machine @ 1..) if peak.value > machine => ", which is more than this machine has",
        (Some(budget), _) if peak.value > budget => ", which is more than the budget",
        _ => "",
    };
    let peak = marked(peak, ByteSize);
    writeln!(out, "  Memory while building\t{peak} at the peak{warning}")?;

    let wrong = marked(outlook.wrong_maybes, expected);
    let lookups = Count(question.lookups);
    writeln!(
        out,
        "  Wrong \"maybe\" answers\t{wrong} in {lookups} lookups"
    )?;
    if let Some(lost) = outlook.lost_in_dedup.filter(|it| it.value > 0.0) {
        writeln!(
            out,
            "  In deduplication\t{} of {} new records are lost, unless each \"maybe\" is confirmed",
            marked(lost, expected),
            Count(question.n * question.filters)
        )?;
    }

    let savings = advice.if_static.iter().map(|it| {
        let saved = marked(it.saved_bytes, |bytes| ByteSize(bytes.unsigned_abs()));
        let verb = if it.saved_bytes.value < 0 {
            "add"
        } else {
            "save"
        };
        let (bytes, rate) = (marked(it.bytes, ByteSize), marked(it.fpr, Rate));
        format!("{} would {verb} {saved} ({bytes} at {rate})", it.variant)
    });
    print_list(out, "With --static", savings)?;
    let hashes = advice.hashes.iter().map(|it| {
        let extra = marked(it.extra_ns, |ns| {
            let direction = if ns < 0.0 { "faster" } else { "slower" };
            format!("{} {direction}", time(ns.abs()))
        });
        let caveat = if it.is_portable {
            ""
        } else {
            " (cannot be saved)"
        };
        format!("{} {extra}{caveat}", it.hash)
    });
    print_list(out, "With another --hash", hashes)
}

fn print_list(
    out: &mut impl Write,
    label: &str,
    items: impl Iterator<Item = String>,
) -> Result<()> {
    let items = Vec::from_iter(items);
    if items.is_empty() {
        return Ok(());
    }
    writeln!(out, "  {label}\t{}", items.join("; "))
}

fn doubled(outlook: Outlook, question: &QuestionSummary) -> String {
    match outlook.if_n_doubles.value.outcome {
        Outcome::RateRises { fpr } => {
            format!("the rate rises to ~{}, and no key is lost", Rate(fpr))
        }
        Outcome::Grows { fpr, bytes } => {
            let bytes = ByteSize(bytes.saturating_mul(question.filters));
            format!("it takes ~{bytes}, at a rate of ~{}", Rate(fpr))
        }
        Outcome::Refuses => "it refuses inserts soon after n, and keeps the keys it has".to_owned(),
        Outcome::ForgetsSooner => "it keeps the last n keys, which span half the time".to_owned(),
        Outcome::Unknown => "unknown, as there is no formula for it".to_owned(),
    }
}

fn print_relaxations(out: &mut impl Write, advice: &Advice) -> Result<()> {
    let question = &advice.question;
    if advice.relax.is_empty() {
        return writeln!(out, "Nothing fits, and no single change would mend that.");
    }
    writeln!(out, "Nothing fits. Any one of these would do (modelled):")?;
    let rate = question
        .fpr
        .map_or("a filter".to_owned(), |it| Rate(it).to_string());
    let memory = question
        .memory
        .map_or("any memory".to_owned(), |it| ByteSize(it).to_string());
    for Relaxation { change, variant } in &advice.relax {
        let change = match *change {
            Change::Memory(bytes) => format!("--memory\t{rate} needs {}", ByteSize(bytes)),
            Change::Fpr(fpr) => format!("--fpr\t{memory} gives {}", Rate(fpr)),
            Change::N(n) => format!("--n\t{memory} holds {} keys", Count(n)),
            Change::Static => "--static\tbuild the filter once".to_owned(),
            Change::Without(need) => format!("--need\tdo without {need}"),
        };
        writeln!(out, "  {change}, with {variant}")?;
    }
    Ok(())
}

//! Finding a thing by a name that someone typed.

/// A name that matches nothing, with the valid ones.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown {what} `{typed}`{}", self.hint())]
pub struct UnknownName {
    /// What was being named, such as "variant".
    pub what: String,
    /// The name as it was typed.
    pub typed: String,
    /// The names that there are.
    pub valid: Vec<String>,
}

impl UnknownName {
    /// The error for `typed`, which is none of `valid`.
    pub fn new<S: AsRef<str>>(what: &str, typed: &str, valid: impl IntoIterator<Item = S>) -> Self {
        Self {
            what: what.to_owned(),
            typed: typed.to_owned(),
            valid: valid
                .into_iter()
                .map(|name| name.as_ref().to_owned())
                .collect(),
        }
    }

    /// The valid name that is the fewest edits away.
    pub fn nearest(&self) -> Option<&str> {
        let typed = canonical(&self.typed);
        let distance = |name: &&String| strsim::damerau_levenshtein(&canonical(name), &typed);
        self.valid.iter().min_by_key(distance).map(String::as_str)
    }

    fn hint(&self) -> String {
        match self.nearest() {
            Some(nearest) => format!(
                "; did you mean `{nearest}`? The choices are {}",
                self.valid.join(", ")
            ),
            None => "; there are none".to_owned(),
        }
    }
}

/// Names ignore case, and `-` and `_` are one character.
pub fn canonical(name: &str) -> String {
    name.trim().to_lowercase().replace('_', "-")
}

/// The item whose `name` is `typed`.
pub fn find<'a, T>(
    what: &str,
    typed: &str,
    items: &'a [T],
    name: impl Fn(&'a T) -> &'a str,
) -> Result<&'a T, UnknownName> {
    let wanted = canonical(typed);
    (items.iter().find(|item| canonical(name(item)) == wanted))
        .ok_or_else(|| UnknownName::new(what, typed, items.iter().map(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_ignore_case_and_a_typo_gets_the_nearest() {
        let names = ["classic", "split-block"];
        let find = |typed| find("variant", typed, &names, |name| name);
        assert_eq!(find("Split_Block"), Ok(&"split-block"));
        assert_eq!(find("clasic").unwrap_err().nearest(), Some("classic"));
    }
}

//! The conformance suite catches a variant that breaks any one of its rules.

use std::io::Write;

use bloomlab::{Error, Plan, Size, View};
use bloomlab_runner::conformance::check_request;
use bloomlab_runner::registry::{
    AnyHash, Call, Factory, Keys, Registry, Request, SharedSubject, Subject, Variant,
};

use self::Fault::*;

const CAPACITY: u64 = 1000;
/// The suite's members are 0 to `CAPACITY`, so this key is not one.
const STRAY: Keys = Keys::Ints(&[CAPACITY + 7]);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Sound,
    FullAtOnce,
    LosesAKey,
    BatchInsertsMore,
    SingleLookupsSayYes,
    LosesStrings,
    FormulaTooLow,
    FormulaTooHigh,
    MissesTargetWithNoFormula,
    RefusalEvicts,
    NeverRefuses,
    RemoveFindsNothing,
    RemoveTakesNeighbours,
    RemoveKeepsKeys,
    SingleRemoveAddsAKey,
    MergesAnySize,
    FailedMergeAddsAKey,
    MergeDropsKeys,
    ThreadsDropKeys,
    UnsharingAddsAKey,
    CannotSave,
    LoadsEmpty,
    LoadedSavesMore,
    ViewIsEmpty,
}

/// A sound variant, or one of its filters, with a fault added.
struct Broken<T>(Fault, T);

impl Factory for Broken<Variant> {
    fn plan(&self, request: &Request) -> Result<Plan, Error> {
        let plan = self.1.plan(request)?;
        Ok(Plan::new(plan.bits, plan.k, plan.bytes))
    }

    fn build(&self, request: &Request) -> Result<Box<dyn Subject>, Error> {
        let mut request = request.clone();
        if self.0 == MissesTargetWithNoFormula {
            request.size = Size::Rate(0.05);
        }
        Ok(Box::new(Broken(self.0, self.1.build(&request)?)))
    }

    fn load(&self, saved: &[u8], hash: AnyHash) -> Result<Box<dyn Subject>, Error> {
        let mut loaded = self.1.load(saved, hash)?;
        match self.0 {
            LoadsEmpty => _ = loaded.clear(),
            // A repeat changes the count, and no answer.
            LoadedSavesMore => _ = loaded.insert(Keys::Ints(&[0]), Call::Single),
            _ => {}
        }
        Ok(loaded)
    }

    fn view<'a>(
        &self,
        saved: &'a [u8],
        hash: AnyHash,
    ) -> Result<View<'a, Box<dyn Subject>>, Error> {
        let mut view = self.1.load(saved, hash)?;
        if self.0 == ViewIsEmpty {
            view.clear();
        }
        Ok(view.into())
    }
}

impl Subject for Broken<Box<dyn Subject>> {
    fn insert(&mut self, keys: Keys, call: Call) -> usize {
        let accepted = match (self.0, keys, call) {
            (FullAtOnce, ..) => 0,
            (LosesAKey, Keys::Ints([0]), _) | (LosesStrings, Keys::Bytes(_), _) => keys.len(),
            (BatchInsertsMore, _, Call::Batch) => {
                self.1.insert(STRAY, call);
                self.1.insert(keys, call)
            }
            _ => self.1.insert(keys, call),
        };
        match (self.0, keys) {
            (RefusalEvicts, Keys::Ints([key])) if accepted == 0 => {
                self.1.remove(Keys::Ints(&[key % CAPACITY]), call);
                0
            }
            _ => accepted,
        }
    }

    fn contains(&self, keys: Keys, call: Call, answers: &mut [bool]) {
        match (self.0, call) {
            (SingleLookupsSayYes, Call::Single) => answers.fill(true),
            _ => self.1.contains(keys, call, answers),
        }
    }

    fn bytes(&self) -> u64 {
        self.1.bytes()
    }

    fn model_rate(&self) -> Option<f64> {
        self.1.model_rate().and_then(|rate| match self.0 {
            FormulaTooLow => Some(rate * 0.75),
            FormulaTooHigh => Some(rate * 1.25),
            MissesTargetWithNoFormula => None,
            _ => Some(rate),
        })
    }

    fn remove(&mut self, keys: Keys, call: Call) -> usize {
        match (self.0, call) {
            (RemoveFindsNothing, _) => return 0,
            (RemoveKeepsKeys, _) => return keys.len(),
            (RemoveTakesNeighbours, _) => _ = self.1.remove(Keys::Ints(&[1]), call),
            (SingleRemoveAddsAKey, Call::Single) => _ = self.1.insert(STRAY, call),
            _ => {}
        }
        self.1.remove(keys, call)
    }

    fn save(&self, writer: &mut dyn Write) -> Result<(), Error> {
        match self.0 {
            CannotSave => Err(std::io::Error::other("no disk").into()),
            _ => self.1.save(writer),
        }
    }

    fn merge_saved(&mut self, saved: &[u8]) -> Result<(), Error> {
        let outcome = self.1.merge_saved(saved);
        match (self.0, &outcome) {
            (MergesAnySize, _) => return Ok(()),
            (FailedMergeAddsAKey, Err(_)) => _ = self.1.insert(STRAY, Call::Single),
            (MergeDropsKeys, Ok(())) => _ = self.1.clear(),
            _ => {}
        }
        outcome
    }

    fn share(self: Box<Self>) -> Result<Box<dyn SharedSubject>, Error> {
        Ok(Box::new(Broken(self.0, self.1.share()?)))
    }
}

impl SharedSubject for Broken<Box<dyn SharedSubject>> {
    fn insert(&self, keys: Keys, call: Call) {
        let first = usize::from(self.0 == ThreadsDropKeys);
        self.1.insert(keys.slice(first..keys.len()), call);
    }

    fn contains(&self, keys: Keys, call: Call, answers: &mut [bool]) {
        self.1.contains(keys, call, answers);
    }

    fn into_subject(self: Box<Self>) -> Box<dyn Subject> {
        if self.0 == UnsharingAddsAKey {
            self.1.insert(STRAY, Call::Single);
        }
        self.1.into_subject()
    }
}

/// What the suite says of the variant `name` with `fault`, or "conforms".
fn verdict(name: &str, fault: Fault, saves: bool) -> String {
    let sound = Registry::builtin().variant(name).unwrap().clone();
    let mut variant = Variant::new("broken", "", Broken(fault, sound.clone()));
    variant.capabilities = sound.capabilities;
    variant.capabilities.save = saves;
    variant.capabilities.refuses |= fault == NeverRefuses;
    let outcome = check_request(&variant, &Request::new(CAPACITY, Size::Rate(0.01)));
    outcome.map_or_else(|error| format!("{error:#}"), |()| "conforms".to_owned())
}

/// Those that show in a filter's answers.
const SEEN_IN_ANSWERS: [(&str, Fault, &str); 18] = [
    ("blocked", Sound, "conforms"),
    ("cuckoo", Sound, "conforms"),
    ("blocked", FullAtOnce, "full before its capacity"),
    ("blocked", LosesAKey, "level agrees: 1 keys that went in"),
    ("blocked", BatchInsertsMore, "give another filter"),
    ("blocked", SingleLookupsSayYes, "give other answers"),
    ("blocked", LosesStrings, "strings are found"),
    ("blocked", FormulaTooLow, "the formula"),
    ("blocked", FormulaTooHigh, "the formula"),
    ("blocked", MissesTargetWithNoFormula, "against 1.000e-2"),
    ("cuckoo", RefusalEvicts, "a refusal changed it"),
    ("blocked", NeverRefuses, "it never refuses"),
    ("cuckoo", RemoveFindsNothing, "to remove is absent"),
    ("cuckoo", RemoveTakesNeighbours, "spares other keys"),
    ("cuckoo", RemoveKeepsKeys, "all still present"),
    ("cuckoo", SingleRemoveAddsAKey, "levels differ"),
    ("blocked", ThreadsDropKeys, "its answers differ"),
    ("blocked", UnsharingAddsAKey, "from one thread's"),
];

/// Those that need a variant that can be saved.
const SEEN_IN_FILES: [(&str, Fault, &str); 7] = [
    ("blocked", MergesAnySize, "another size"),
    ("blocked", FailedMergeAddsAKey, "a failed merge changed"),
    ("blocked", MergeDropsKeys, "those of the union"),
    ("blocked", CannotSave, "cannot be saved"),
    ("blocked", LoadsEmpty, "loaded filter answers"),
    ("blocked", LoadedSavesMore, "saves other bytes"),
    ("blocked", ViewIsEmpty, "the view answers"),
];

fn check(cases: &[(&str, Fault, &str)], saves: bool) {
    for &(name, fault, expected) in cases {
        let verdict = verdict(name, fault, saves);
        assert!(verdict.contains(expected), "{fault:?}: {verdict}");
    }
}

#[test]
fn each_fault_is_caught_by_its_own_rule() {
    check(&SEEN_IN_ANSWERS, true);
    check(&SEEN_IN_FILES, true);
}

#[test]
fn faults_are_caught_in_a_variant_that_cannot_be_saved() {
    check(&SEEN_IN_ANSWERS, false);
}

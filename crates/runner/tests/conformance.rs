//! The conformance suite, over every variant, hash and option.

use bloomlab::Size;
use bloomlab_runner::conformance::{check_registry, check_request};
use bloomlab_runner::registry::{Registry, Request};

/// Checks `variant` with one option set to each of `values`.
fn check_option(variant: &str, option: &str, values: impl IntoIterator<Item = impl ToString>) {
    let registry = Registry::builtin();
    let variant = registry.variant(variant).unwrap();
    let spec = variant.option(option).unwrap();
    for value in values {
        let mut request = Request::new(5_000, Size::Rate(0.04));
        request.options = request.options.with(
            spec.name,
            bloomlab_keys::quantity::option_value(spec, &value.to_string()).unwrap(),
        );
        check_request(variant, &request).unwrap();
    }
}

#[test]
fn every_variant_conforms_with_every_hash() {
    check_registry(&Registry::builtin()).unwrap();
}

#[test]
fn every_variant_conforms_at_loose_and_strict_rates() {
    for variant in Registry::builtin().variants() {
        for rate in [0.3, 1.0 / 256.0, 1e-4, 1e-8] {
            let request = Request::new(2_000, Size::Rate(rate));
            check_request(variant, &request).unwrap();
        }
    }
}

#[test]
fn every_variant_conforms_with_a_table_that_is_prefetched() {
    use rayon::prelude::*;
    Registry::builtin()
        .variants()
        .par_iter()
        .for_each(|variant| {
            // Few keys in many bits, or for a table that is sized by its keys, many keys.
            let sparse = Request {
                k: Some(3),
                ..Request::new(3_000, Size::Bits(5_000_000))
            };
            let request = match variant.plan(&sparse) {
                Ok(plan) if plan.bytes > 600_000 => sparse,
                _ => Request::new(140_000, Size::Rate(1e-9)),
            };
            if !variant.capabilities.exact && !variant.capabilities.refuses {
                check_request(variant, &request).unwrap();
            }
        });
    let cuckoo = Request::new(160_000, Size::Rate(1e-7));
    check_request(Registry::builtin().variant("cuckoo").unwrap(), &cuckoo).unwrap();
}

#[test]
fn every_k_conforms() {
    for variant in Registry::builtin()
        .variants()
        .iter()
        .filter(|variant| variant.capabilities.chooses_k)
    {
        for k in [1, 3, 8, 9, 16, 17, 33, 64] {
            let request = Request {
                k: Some(k),
                ..Request::new(1_000, Size::Rate(0.02))
            };
            check_request(variant, &request).unwrap();
        }
    }
}

#[test]
fn every_option_conforms() {
    check_option("classic", "index", ["double", "independent"]);
    check_option("blocked", "block_bits", [64, 128, 256]);
    check_option("split-block", "block_bits", [512]);
    check_option("rotating", "window", ["1h"]);
    check_option("rotating", "slices", [1, 24, 56, 57, 63]);
    check_option("scalable", "growth", [1.25, 16.0]);
    check_option("scalable", "tightening", [0.5, 0.99]);
    check_option("scalable", "initial", [1]);
}

#[test]
fn every_fingerprint_width_conforms() {
    check_option("cuckoo", "fingerprint_bits", 7..=30);
}

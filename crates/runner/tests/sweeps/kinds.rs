use crate::support::{Lab, numbers, texts};

#[test]
fn churn_loses_no_key_unless_absent_keys_are_removed() {
    let rows = Lab::new().rows(
        "scenario = 'churn'
         max_probes = '300k'
         [sweep]
         variant = ['counting', 'counting-blocked', 'cuckoo']
         n = 500
         turnover = 10
         stray_removes = [0, 2]",
    );
    assert_eq!(numbers(&rows, "false_negatives"), [0.0; 6]);
    assert!(!texts(&rows, "verdict").contains(&"disagrees"));
    for erased in numbers(&rows, "erased_share").chunks(2) {
        // About 1% of the strays are taken for a key, and each then erases at least one.
        assert!(erased[0] == 0.0 && erased[1] > 0.01, "{erased:?}");
    }
}

#[test]
fn a_cuckoo_filter_refuses_only_past_its_capacity_and_keeps_what_it_took() {
    let rows = Lab::new().rows(
        "scenario = 'fill'
         rounds = 1
         [sweep]
         variant = 'cuckoo'
         n = 5000
         load = [1, 1.2]",
    );
    let refused = numbers(&rows, "refused_share");
    assert!(refused[0] == 0.0 && refused[1] > 0.9, "{refused:?}");
    assert_eq!(numbers(&rows, "false_negatives"), [0.0, 0.0]);
    let held = numbers(&rows, "held");
    assert!(held[0] == 5000.0 && (5001.0..5600.0).contains(&held[1]));
}

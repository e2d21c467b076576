use std::collections::HashSet;

use bloomlab::Keys;
use bloomlab_keys::{KeyBuffer, KeyShape, KeySource, KeySpec, Side};
use tempfile::TempDir;

fn owned(keys: Keys) -> Vec<Vec<u8>> {
    let decimal = |number: u64| (number as i64).to_string().into_bytes();
    match keys {
        Keys::Ints(ints) => ints.iter().copied().map(decimal).collect(),
        Keys::Hashes(hashes) => hashes.iter().map(|hash| decimal(hash.0)).collect(),
        Keys::Bytes(slices) => slices.iter().map(|key| key.to_vec()).collect(),
    }
}

fn texts(keys: &KeyBuffer) -> Vec<String> {
    let keys = owned(keys.batch().keys()).into_iter();
    keys.map(|key| String::from_utf8(key).unwrap()).collect()
}

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (name, content) in files {
        std::fs::write(dir.path().join(name), content).unwrap();
    }
    dir
}

fn spec(value: &str) -> Result<KeySpec, toml::de::Error> {
    let table = toml::from_str::<std::collections::HashMap<String, _>>(&format!("keys = {value}"));
    Ok(table?.remove("keys").unwrap())
}

#[test]
fn generated_members_and_absent_keys_are_all_distinct_and_replayable() {
    for shape in KeyShape::ALL {
        let set = KeySource::Generated(shape).split(10_000, 7).unwrap();
        let mut all = Vec::new();
        set.for_each(Side::Members, 0..u64::MAX, |keys| all.extend(owned(keys)));
        set.for_each(Side::Absent, 0..10_000, |keys| all.extend(owned(keys)));
        assert_eq!(HashSet::<_>::from_iter(&all).len(), 20_000, "{shape}");
        assert_eq!(
            owned(set.keys(Side::Absent, [5000]).batch().keys())[0],
            all[15_000]
        );
        assert_eq!(shape.name().to_uppercase().parse(), Ok(shape));
    }
}

#[test]
fn shapes_look_like_their_names() {
    let second = |shape: KeyShape| texts(&shape.generate(1, [2])).remove(0);
    assert_eq!(second(KeyShape::SequentialStrided), "131072");
    assert_eq!(
        second(KeyShape::SequentialSwapped),
        (2u64 << 56).to_string()
    );
    let uuid = second(KeyShape::Uuid);
    assert_eq!(
        Vec::from_iter(uuid.split('-').map(str::len)),
        [8, 4, 4, 4, 12]
    );
    assert_eq!(&uuid[14..15], "4");
    let urls = texts(&KeyShape::Url.generate(1, 0..1000));
    assert!(urls.iter().all(|url| url[..42] == urls[0][..42]));
    assert!(HashSet::<_>::from_iter(urls.iter().map(String::len)).len() > 30);
    assert_ne!(
        KeyShape::Random.generate(1, [0]),
        KeyShape::Random.generate(2, [0])
    );
}

#[test]
fn a_sample_is_shuffled_and_labels_its_members() {
    let set = KeySource::Generated(KeyShape::Sequential)
        .split(1_000_000, 0)
        .unwrap();
    let (KeyBuffer::Ints(keys), is_member) = set.sample(500_000, 0.5, 10_000, 3) else {
        panic!("counters are integers")
    };
    for (key, member) in keys.iter().zip(&is_member) {
        assert!(if *member {
            *key < 500_000
        } else {
            *key >= 1_000_000
        });
    }
    assert!((4800..5200).contains(&is_member.iter().filter(|hit| **hit).count()));
    assert!(!keys.is_sorted() && HashSet::<_>::from_iter(&keys).len() > 9900);
}

#[test]
fn a_loaded_file_splits_its_distinct_keys() {
    let content = Vec::from_iter((0..200).map(|n| (n % 100).to_string())).join("\n");
    let dir = folder(&[
        ("keys.txt", content.as_bytes()),
        ("other.txt", b"5\nx\nx\n"),
    ]);
    let open = |value, seed| spec(value).unwrap().open(dir.path(), seed).unwrap();

    let source = open("{ file = 'keys.txt' }", 1);
    assert_eq!(source.loaded().unwrap().default_members(), 50);
    let set = source.split(50, 0).unwrap();
    let both = [Side::Members, Side::Absent].map(|side| texts(&set.keys(side, 0..50)));
    assert_eq!(HashSet::<_>::from_iter(both.concat()).len(), 100);
    assert!(source.split(101, 0).is_err());
    let fingerprint = |seed| {
        open("{ file = 'keys.txt' }", seed)
            .loaded()
            .unwrap()
            .fingerprint()
    };
    assert_eq!(fingerprint(1), fingerprint(1));
    assert_ne!(fingerprint(1), fingerprint(2));

    let source = open("{ file = 'keys.txt', absent_keys = 'other.txt' }", 1);
    assert_eq!(source.loaded().unwrap().default_members(), 100);
    let set = source.split(10, 0).unwrap();
    assert_eq!(
        texts(&set.keys(Side::Absent, 0..set.count(Side::Absent))),
        ["x"]
    );
}

#[test]
fn a_mistaken_spec_names_what_is_valid() {
    let message = |value| spec(value).unwrap_err().to_string();
    assert!(message("'sequental'").contains("did you mean `sequential`"));
    assert!(message("{ file = 'k', colum = 'a' }").contains("`column`"));
    assert!(message("{ file = 'k', key_type = 'int' }").contains("int32"));
}

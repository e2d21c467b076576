//! What a write replaces, and what it leaves behind.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::Path;

use anyhow::{Result, bail};
use bloomlab_output::{Replace, check, write, write_atomically};

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_chain_of_links_stays_and_its_target_is_made_and_then_replaced() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let at = |name| folder.path().join(name);
    fs::create_dir(at("inner"))?;
    symlink("inner/second", at("first"))?;
    symlink("../target", at("inner/second"))?;
    fs::write(at("ordinary"), "")?;

    write_atomically(&at("first"), b"one")?;
    assert_eq!(fs::read(at("target"))?, b"one");
    assert_eq!(mode(&at("target")), mode(&at("ordinary")));

    fs::set_permissions(at("target"), Permissions::from_mode(0o640))?;
    write_atomically(&at("first"), b"two")?;
    assert_eq!(fs::read(at("target"))?, b"two");
    assert_eq!(mode(&at("target")), 0o640);
    assert!(at("first").is_symlink() && at("inner/second").is_symlink());
    Ok(())
}

#[test]
fn a_path_that_cannot_be_a_file_is_refused_by_check_and_by_write() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let at = |name| folder.path().join(name);
    symlink("loop", at("loop"))?;
    for (name, cause) in [
        ("loop", "form a loop"),
        ("", "is a folder"),
        ("missing/", "is a folder"),
        ("missing/file", "No such file"),
    ] {
        let outcomes = [
            check(&at(name), Replace::Anything),
            write_atomically(&at(name), b"new"),
        ];
        for outcome in outcomes {
            let error = format!("{:#}", outcome.unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }
    assert_eq!(entries(folder.path()), 1);
    Ok(())
}

#[test]
fn a_refused_or_failed_write_leaves_the_old_file_alone() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("file");
    let never = Replace::If(&|_| bail!("precious"));
    fs::write(&path, "")?;
    write(&path, never, |file| Ok(file.write_all(b"old")?))?;

    let refused = write(&path, never, |file| Ok(file.write_all(b"new")?));
    assert_eq!(refused.unwrap_err().to_string(), "precious");
    let failed = write(&path, Replace::Anything, |file| {
        file.write_all(&[0; 100_000])?;
        bail!("half way")
    });
    assert!(failed.is_err());
    check(&path, Replace::Anything)?;
    assert_eq!(fs::read(&path)?, b"old");
    assert_eq!(entries(folder.path()), 1);
    Ok(())
}

/// Ctrl-C runs no destructor, so whatever can be seen in the middle of a write would stay.
#[test]
#[cfg(target_os = "linux")]
fn an_unfinished_file_has_no_name() -> Result<()> {
    let folder = tempfile::tempdir()?;
    write(&folder.path().join("file"), Replace::Anything, |file| {
        file.write_all(&[0; 100_000])?;
        assert_eq!(entries(folder.path()), 0);
        Ok(())
    })?;
    assert_eq!(entries(folder.path()), 1);
    Ok(())
}

#[test]
fn a_pipe_is_written_to_and_stays_a_pipe() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let pipe = folder.path().join("pipe");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(&pipe)
            .status()?
            .success()
    );
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        || fs::read(pipe)
    });
    write_atomically(&pipe, b"streamed")?;
    assert!(fs::metadata(&pipe)?.file_type().is_fifo());
    assert_eq!(reader.join().unwrap()?, b"streamed");
    Ok(())
}

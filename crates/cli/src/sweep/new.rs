//! `bloomlab new`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use bloomlab_runner::spec::TEMPLATE;

pub fn new(out: &mut impl Write, mut path: PathBuf) -> Result<()> {
    if !path
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("toml"))
    {
        ensure!(path.add_extension("toml"), "give a name, such as `sizes`");
    }
    let shown = path.display();
    match File::create_new(&path).and_then(|mut file| file.write_all(TEMPLATE.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{shown} exists already; choose another name")
        }
        written => written.with_context(|| format!("cannot write {shown}"))?,
    }
    writeln!(
        out,
        "wrote {shown}; edit it, then give it to `bloomlab run`"
    )?;
    Ok(())
}

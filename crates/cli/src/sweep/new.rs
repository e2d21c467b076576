//! `bloomlab new`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use bloomlab_output::Replace;
use bloomlab_runner::spec::TEMPLATE;

pub fn new(out: &mut impl Write, mut path: PathBuf) -> Result<()> {
    if !path
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("toml"))
    {
        ensure!(path.add_extension("toml"), "give a name, such as `sizes`");
    }
    let shown = path.display();
    let refuse = |_: &Path| bail!("{shown} exists already; choose another name");
    bloomlab_output::write(&path, Replace::If(&refuse), |file| {
        Ok(file.write_all(TEMPLATE.as_bytes())?)
    })?;
    writeln!(
        out,
        "wrote {shown}; edit it, then give it to `bloomlab run`"
    )?;
    Ok(())
}

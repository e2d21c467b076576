use bloomlab_runner::registry::Registry;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _registry: &Registry) -> anyhow::Result<()> {
        match self {}
    }
}

//! Another crate adds a scenario to the command, through public names alone.

use std::fs;
use std::process::ExitCode;

use anyhow::Result;
use bloomlab_cli::{Kind, Registry, run_with};
use bloomlab_results::table::CsvTable;
use bloomlab_runner::column::{Column, Scale, Unit};
use bloomlab_runner::figures::Figures;
use bloomlab_runner::kind::{Cell, Experiment, Forecast};
use bloomlab_runner::quantity::Count;
use bloomlab_runner::spec::{Axis, Design, Reader};

const FLEET: Kind = Kind {
    name: "fleet",
    summary: "Memory of a filter on each server",
    read,
};

struct Fleet<'a> {
    design: Axis<Design<'a>>,
    servers: Axis<Count>,
}

fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
    Ok(Box::new(Fleet {
        design: spec.designs()?,
        servers: spec.axis(Column::axis("servers", "Servers", Scale::Log), None)?,
    }))
}

impl Experiment for Fleet<'_> {
    fn columns(&self) -> Vec<Column> {
        vec![Column::figure("memory", "Memory", Scale::Log).of(Unit::Bytes)]
    }

    fn forecast(&self, cell: &Cell) -> Result<Forecast> {
        Ok(Forecast::of_filter(&self.design.of(cell).plan(1000)?, 0))
    }

    fn count(&self, cell: &Cell) -> Result<Figures> {
        let filter = self.design.of(cell).build(1000, cell.seed)?;
        Ok(Figures::new().with("memory", filter.bytes() * self.servers.of(cell).0))
    }
}

#[test]
fn an_added_scenario_is_measured_and_charted() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (spec, out) = (folder.path().join("sizes.toml"), folder.path().join("out"));
    let text = "scenario = 'fleet'\n[sweep]\nvariant = 'blocked'\nservers = [1, 30]";
    fs::write(&spec, text)?;
    let [spec_path, out_path] = [&spec, &out].map(|path| path.to_str().unwrap());
    let arguments = ["mylab", "run", spec_path, "--out", out_path];
    let run = |scenarios| run_with(Registry::builtin(), scenarios, arguments);

    assert_eq!(run(&[]), ExitCode::FAILURE);
    assert_eq!(run(&[FLEET, FLEET]), ExitCode::FAILURE);
    assert_eq!(run(&[FLEET]), ExitCode::SUCCESS);
    let table = CsvTable::of_run(&out.join("sizes"))?;
    let memory = Vec::from_iter(table.rows().filter_map(|row| row.number("memory")));
    assert!(memory[0] > 1000.0 && memory[1] == 30.0 * memory[0]);
    assert!(out.join("sizes/memory-by-servers.svg").exists());
    Ok(())
}

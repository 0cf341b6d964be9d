//! `anml import`.

use std::io::{self, Write};
use std::path::PathBuf;

use anml_elaborate::{BadInput, Options};
use anml_syntax::{FileId, Sources};
use anml_workbench::flags::LimitArgs;
use anml_workbench::import::{Request, import};
use anml_workbench::library::THEORIES;
use anml_workbench::refusal::Refusal;
use anml_workbench::status::Status;

use crate::errors::{refuse, reported};
use crate::files::{Disk, read_file, read_limited};
use crate::gauges::GAUGES;
use crate::terminal;
use crate::watchdog::guarded;

#[derive(clap::Args)]
pub struct Args {
    /// A file in BSPL, Scribble or Mermaid, or Markdown with a Mermaid diagram; `-` is standard input
    file: PathBuf,
    /// Which protocol of the file; a diagram goes by its title, its section or its number [default: the one
    /// that uses all the others]
    #[arg(long, value_name = "NAME")]
    protocol: Option<String>,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: &Args) -> io::Result<Status> {
    match text(args) {
        Ok(text) => terminal::stdout().write_all(text.as_bytes()).map(|()| Status::AsStated),
        Err(refusal) => Ok(refusal),
    }
}

fn text(args: &Args) -> Result<String, Status> {
    let (name, bytes): (String, io::Result<Vec<u8>>) = match args.file.to_string_lossy() {
        name if name == "-" => ("input".to_owned(), read_limited(io::stdin())),
        name => (name.into_owned(), read_file(&args.file)),
    };
    let bytes: Vec<u8> =
        bytes.map_err(|error| refuse(&format!("cannot read `{name}`: {error}"), "check the path"))?;
    let allowance = Some(args.limits.get(GAUGES).allowance());
    let options = Options { library: THEORIES, files: &Disk, allowance, ..Options::default() };
    let request =
        Request { protocol: args.protocol.as_deref(), options: &options, limits: args.limits.get(GAUGES) };
    let mut sources = Sources::default();
    let translate = || -> Result<String, BadInput> {
        let file: FileId = sources.add(&name, &bytes)?;
        import(&mut sources, file, &request)
    };
    guarded(allowance, "the protocol was not imported", translate)
        .map_err(|bad| reported(Refusal::of_input(sources, bad)))
}

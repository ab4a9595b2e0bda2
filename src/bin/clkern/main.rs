//! The `clkern` command.

mod declare;
mod devices;
mod json;
mod source;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use clkern_frontend::{Target, list_stages};

use source::{Program, SourceArgs};

/// OpenCL C kernels as safe, typed Rust functions.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// List the OpenCL platforms and devices, with their limits
    Devices {
        /// Print JSON in place of text
        #[arg(long)]
        json: bool,
    },
    /// Print the Rust declaration of each kernel in a file, and why any needs `unsafe`
    Check {
        #[command(flatten)]
        source: SourceArgs,
        /// Print JSON in place of Rust
        #[arg(long)]
        json: bool,
    },
    /// Print the safe kernels of a file as OpenCL C, with all their checks
    Expand {
        #[command(flatten)]
        source: SourceArgs,
        /// The driver to compile for
        #[arg(long, default_value = Target::list_names()[0], value_parser = Target::list_names())]
        target: String,
        /// Print the intermediate representation after this stage, in place of OpenCL C
        #[arg(long, value_name = "STAGE", value_parser = PossibleValuesParser::new(list_stages()))]
        ir_after: Option<String>,
    },
}

impl Command {
    fn run(&self) -> Result<String, Box<dyn Error>> {
        Ok(match self {
            Self::Devices { json: true } => devices::render_json()?,
            Self::Devices { json: false } => devices::render_text()?,
            Self::Check { source, json: true } => {
                json::render_report(&Program::load(source)?.classify_kernels()?)
            }
            Self::Check {
                source,
                json: false,
            } => declare::render_module(source, &Program::load(source)?.classify_kernels()?),
            Self::Expand {
                source,
                target,
                ir_after,
            } => {
                let target =
                    Target::from_name(target).expect("clap accepts only the names of targets");
                Program::load_for(source, &target)?.expand(ir_after.as_deref())
            }
        })
    }
}

fn print(text: &str) -> Result<(), Box<dyn Error>> {
    match io::stdout().write_all(text.as_bytes()) {
        // A reader such as `head` may stop early.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    match Command::parse().run().and_then(|text| print(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

//! Runs the `anml` binary as a user would.

mod agents;
mod assistant;
mod bad_input;
mod cases;
mod certificates;
mod commands;
mod draw;
mod editor;
mod hard_input;
mod harness;
mod language;
mod line_ends;
mod manual;
mod monitor;
mod output;
mod paths;
mod probes;
mod protocols;
mod saving;
mod simulate;
mod solve;
mod speech_acts;
mod statuses;
mod why;

//! Evaluates the data that declarations of names are made of: parameters, groups and domains.

use crate::fault::Elaborated;
use crate::sorts::checker::Output;
use crate::typed::declarations::DeclaredVariable;
use crate::typed::evaluate::{self, NothingBound};
use crate::typed::expressions::DataId;
use crate::typed::ranges;
use crate::typed::symbols::{Family, Symbols};
use crate::typed::value::Value;

pub(super) fn variable(
    symbols: &Symbols,
    output: &mut Output,
    written: &DeclaredVariable,
) -> Elaborated<Family> {
    let mut environment =
        NothingBound { symbols, expressions: &output.expressions, meter: &mut output.meter };
    ranges::family(&mut environment, written, written.name.clone())
}

pub(super) fn value(symbols: &Symbols, output: &mut Output, data: DataId) -> Elaborated<Value> {
    evaluate::value(
        &mut NothingBound { symbols, expressions: &output.expressions, meter: &mut output.meter },
        data,
    )
}

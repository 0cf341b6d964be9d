//! Evaluates the data that declarations of names are made of: parameters, groups and domains.

use crate::fault::{Elaborated, fail};
use crate::meter::Meter;
use crate::sorts::checker::Output;
use crate::typed::declarations::DeclaredVariable;
use crate::typed::evaluate::{self, Environment};
use crate::typed::expressions::{DataId, Expressions, Level, ProgramId, Role};
use crate::typed::ranges;
use crate::typed::symbols::{Family, Symbols};
use crate::typed::value::Value;

struct NothingBound<'a> {
    symbols: &'a Symbols,
    expressions: &'a Expressions,
    meter: &'a mut Meter,
}

impl<'a> Environment<'a> for NothingBound<'a> {
    fn symbols(&self) -> &'a Symbols {
        self.symbols
    }

    fn expressions(&self) -> &'a Expressions {
        self.expressions
    }

    fn meter(&mut self) -> &mut Meter {
        self.meter
    }

    fn bound(&self, _: Level) -> Value {
        unreachable!("data binds no variables")
    }

    fn party(&mut self, _: Role, message: ProgramId) -> Elaborated<Value> {
        let span = self.expressions[message].span;
        fail(span, "a declaration of names cannot ask who sends or receives a message", "name the agents")
    }

    fn varying(&mut self, data: DataId) -> Elaborated<Value> {
        fail(
            self.expressions[data].span,
            "a declaration cannot depend on a variable or a count",
            "use a `param`",
        )
    }
}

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

//! From syntax trees to the typed theory.
//!
//! Names are declared and bound in the order of the text. Then the declarations that apply have
//! their sorts checked, so axioms, schemas and rules count wherever they stand.

mod blocks;
mod constants;
mod declare;
mod expanded;
mod frames;
mod in_use;
mod network;
mod scripts;
mod session;
mod sizes;
mod statements;
mod symbols;

use anml_syntax::Sources;
use anml_syntax::tree::{Declaration, DeclarationKind, ExprId, Statement};

use crate::fault::Errors;
use crate::input::{Options, Reading};
use crate::load::{Item, Loaded};
use crate::meter::Meter;
use crate::names::scope::Scope;
use crate::sorts::checker::Output;
use crate::theory::SessionNames;
use crate::typed::declarations::{Closed, TypedTheory};
use declare::{Declared, Declarer};
use scripts::Citations;
use statements::Statements;

pub(crate) struct Resolved {
    /// Declarations with errors are missing from it. Past a limit there is none.
    pub(crate) theory: Option<TypedTheory>,
    pub(crate) session: SessionNames,
    pub(crate) keeps_notation: bool,
}

pub(crate) fn resolve(
    loaded: &Loaded,
    sources: &Sources,
    reading: Reading,
    options: &Options<'_>,
    errors: &mut Errors,
) -> Resolved {
    let own = || declarations(loaded).filter(|declaration| declaration.span.file == loaded.main);
    let keeps_notation = options.keeps_notation || own().any(|declaration| declaration.script.is_some());
    let mut scope = Scope::new(loaded, sources);
    let mut output = Output::new(Meter::new(options), keeps_notation);

    let mut declarer = Declarer::new(&mut scope, &mut output, options, errors);
    declarer.read_items(loaded, reading == Reading::Session);
    let formula: Option<ExprId> = match reading {
        Reading::Theorem(formula) => declarer.read_formula(formula, true),
        Reading::Target(formula) => declarer.read_formula(formula, false),
        Reading::File | Reading::Session => None,
    };
    let declared: Declared<'_> = declarer.finish();

    let mut statements = Statements { scope: &scope, output: &mut output, errors, main: loaded.main };
    let mut theory: TypedTheory = statements.theory(&declared);
    theory.definitions.clone_from(&declared.definitions);
    theory.claims = match formula {
        Some(formula) => statements.lone_claim(formula).into_iter().collect(),
        None => statements.claims(&theory, &declared.applying, options),
    };
    theory.is_unfinished = reading == Reading::Session;
    if theory.is_unfinished && matches!(theory.closed, Closed::Missing) {
        theory.closed = Closed::NotYet;
    }

    let imported = declarations(loaded).filter(|other| other.span.file != loaded.main && is_claim(other));
    let mut citations = Citations::new(imported.chain(declared.applying.iter().copied()), loaded.main);
    citations.read_scripts(&mut scope, &mut output, &mut theory, &declared.applying, errors);

    let session: SessionNames = match reading {
        Reading::Session => {
            session::names(&scope, loaded.main, &declared.guesses, citations.labels(), declarations(loaded))
        }
        _ => SessionNames::default(),
    };
    in_use::spell_apart(&mut scope);
    errors.note_exhaustion(output.meter.exhaustion());
    let is_whole = !output.meter.is_exhausted();
    let theory = TypedTheory { symbols: scope.symbols, expressions: output.expressions, ..theory };
    Resolved { theory: is_whole.then_some(theory), session, keeps_notation }
}

fn declarations(loaded: &Loaded) -> impl Iterator<Item = &Declaration> {
    loaded
        .items
        .iter()
        .filter_map(|item| if let Item::Declaration(found) = item { Some(found) } else { None })
}

fn is_claim(declaration: &Declaration) -> bool {
    matches!(declaration.kind, DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, ..))
}
